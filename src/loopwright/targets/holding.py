"""The text that keeps arrays on the device, and that announces the host's uses of memory meanwhile.

It follows the rules of `caller.py`, and `holding.h` defines its words.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from loopwright import runtime
from loopwright.source.edits import Layer, Wrap
from loopwright.source.syntax import Span

ORIGINAL_LOOPS = "LW_PAUSE(lw_paused, 1); "
"""What opens the braces of a region's own text."""


def prelude() -> str:
    return (runtime.FOLDER / "holds.h").read_text() + Path(__file__).with_suffix(".h").read_text()


def touched(span: Span, writes: bool, is_pointer: bool) -> Wrap:
    """An object, or a pointer to one."""
    return Wrap(span, f" LW_{'WRITE' if writes else 'READ'}{'_AT' * is_pointer}((", "))", Layer.EXPRESSION)


def stored_late(statement: Span, line_break: str, target: Span, value: Span) -> tuple[Wrap, ...]:
    """An assignment whose value runs kernels, which may send the target up again."""
    return (
        Wrap(statement, f"{{ LW_USE(lw_target, 0, 0, 0); {line_break}", " }", Layer.STATEMENT),
        Wrap(target, " LW_TARGET((", "))", Layer.EXPRESSION),
        Wrap(value, " LW_STORED((", "))", Layer.VALUE),
    )


def moved_on_device(callee: Span, fills: bool) -> Wrap:
    return Wrap(callee, f" (lw_in_hold() ? lw_held_{'fill' if fills else 'copy'} : ", ")", Layer.EXPRESSION)


def range_moved_on_device(callee: Span, is_qualified: bool) -> Wrap:
    """`std::copy` or `copy` becomes `lw_std::copy`."""
    return Wrap(callee, "lw_" if is_qualified else " lw_std::", "", Layer.EXPRESSION)


def allocating(callee: Span) -> Wrap:
    """`std::free` becomes `lw_std::free`, and `free` becomes `lw_free`."""
    return Wrap(callee, "lw_", "", Layer.EXPRESSION)


def changed_vector(span: Span) -> Wrap:
    """Before its `=` or its `.push_back`."""
    return Wrap(span, " LW_VECTOR((", "))", Layer.EXPRESSION)


def inlined(head: Span) -> Wrap:
    return Wrap(head, "__attribute__((__always_inline__)) ", "", Layer.STATEMENT)


def held(span: Span, line_break: str) -> Wrap:
    return Wrap(span, f"{{ LW_HOLD(lw_hold_{span.start}); {line_break}", " }", Layer.HOLD)


def held_in_part(span: Span, line_break: str, last: Span, is_declaration: bool) -> tuple[Wrap, Wrap]:
    """For statements with declarations, whose scope goes on after `last`. C89 has none after a statement."""
    name = f"lw_hold_{span.start}"
    leave = f" LW_LEAVE({name});" if is_declaration else f" lw_leave(&{name});"
    return held(span, line_break), Wrap(replace(span, end=last.end), "", leave, Layer.RELEASE)


def streamed(span: Span, line_break: str) -> Wrap:
    return Wrap(span, f"{{ LW_STREAM(lw_stream_{span.start}); {line_break}", " }", Layer.STATEMENT)


def frame(body: Span, line_break: str) -> Wrap:
    """One frame ends where the next starts, which no `continue` can skip."""
    return Wrap(body, f"{{ lw_frame(); {line_break}", " }", Layer.BODY)


def paused(span: Span, line_break: str, writes: bool, is_declaration: bool = False) -> Wrap:
    """Braces would hide what a declaration declares."""
    name = f"lw_{'writing' if writes else 'reading'}_{span.start}"
    pause = f"LW_PAUSE({name}, {writes:d}); {line_break}"
    if is_declaration:
        return Wrap(span, f" {pause}", f" LW_LEAVE({name});", Layer.STATEMENT)
    return Wrap(span, f"{{ {pause}", " }", Layer.STATEMENT)


def paused_inside(body: Span, writes: bool) -> Wrap:
    return Wrap(_inside(body), f" LW_PAUSE(lw_{'writing' if writes else 'reading'}, {writes:d});", "", Layer.BODY)


def address_of(variable: str) -> str:
    return f"(unsigned long)LW_ADDRESS({variable})"


def announced(span: Span, line_break: str, uses: Sequence[tuple[str, str, bool]], is_declaration: bool) -> Wrap:
    """Each use is an address, a size, and whether it writes."""
    notes = (
        f"LW_USE(lw_use_{span.start}_{n}, (const void *)({at}), {size}, {writes:d}); "
        for n, (at, size, writes) in enumerate(uses)
    )
    text = "".join(notes) + line_break
    return (
        Wrap(span, f" {text}", "", Layer.STATEMENT)
        if is_declaration
        else Wrap(span, f"{{ {text}", " }", Layer.STATEMENT)
    )


def local(declaration: Span, name: str) -> Wrap:
    return Wrap(declaration, "", _local(name), Layer.LIFETIME)


def parameter(body: Span, name: str) -> Wrap:
    return Wrap(_inside(body), _local(name), "", Layer.BODY)


def _local(name: str) -> str:
    return f" LW_LOCAL(lw_local_{name}, {name});"


def _inside(body: Span) -> Span:
    return replace(body, start=body.start + 1)
