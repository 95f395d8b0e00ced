"""A parsed file, as the rest of the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from loopwright.source.syntax import Function, Span, Stmt, Variable


@dataclass(frozen=True)
class Instance:
    """What sets one instantiation apart from all others that share its text."""

    types: tuple[tuple[str, str], ...]
    """Names inside the template, each with its type as the end of the main file can spell it."""
    values: tuple[tuple[str, int], ...]
    """Parameters that are integers. Clang extends the sign of each, even if it is unsigned."""


@dataclass(frozen=True)
class Instruction:
    """A `#pragma loopwright`."""

    place: Span
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Unit:
    path: Path
    text: bytes = field(repr=False)
    language: Literal["c", "c++"]
    functions: tuple[Function, ...] = field(repr=False)
    """Those that hold a loop: this file's, and those that it reaches in the user's headers."""
    reads_errno: bool
    """The user's code mentions `errno` or the floating-point environment."""
    watches_memory: bool
    """It mentions `capacity()`, `operator new` or a new-handler, and so could tell when a vector gets its memory."""
    signed_wraps: bool
    strict_aliasing: bool
    obstacle: Callable[[Stmt, Stmt], str | None] = field(repr=False)
    """Why text cannot safely be put around the neighbouring statements from the first to the second."""
    doubt: Callable[[Function], str | None] = field(repr=False)
    """Why a function's definition may not say what the real compiler will make it do."""
    instructions: Callable[[Function], Sequence[Instruction]] = field(repr=False)
    """Those inside a function, after those before it that are outside all functions of its file."""
    text_of: Callable[[Path], bytes] = field(repr=False)
    """Of any file that a span names."""
    instance: Callable[[Function], Instance | str] = field(repr=False)
    """How an instantiation is selected, or why it cannot be."""
    can_name: Callable[[Variable, Span, bool], bool] = field(repr=False)
    """Whether a variable's spelling means it at a place. The flag says that it is an inlined call that uses it."""
    constants_in: Callable[[Span], tuple[tuple[str, int | float], ...]] = field(repr=False)
    """The user's object-like macros that a span uses, at any depth, whose values are arithmetic constants."""
