"""What a piece of code does with memory, and the text that announces it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from loopwright.source import syntax as s
from loopwright.source.edits import Wrap


@dataclass(frozen=True)
class Gap:
    """A use of memory that is not announced where it happens, so that a statement around it must see to that."""

    span: s.Span
    reason: str
    writes: bool = True
    place: s.Expr | None = None
    """The object, if it is just one."""


@dataclass(frozen=True)
class Pause:
    cause: Gap
    writes: bool
    is_certain: bool = True
    """It is on every path through the code."""


@dataclass(frozen=True)
class Usage:
    wraps: tuple[Wrap, ...] = ()
    gaps: tuple[Gap, ...] = ()
    pauses: tuple[Pause, ...] = ()
    callees: tuple[s.Function, ...] = ()
    """Those that it calls outside pauses, and whose own wraps it therefore needs."""
    kernels: frozenset[s.Span] = frozenset()
    """The regions and calls through which it runs kernels outside pauses."""
    sends: bool = False
    """Outside pauses, it may send memory to the device: by a kernel, or by a copy that is made there."""
    touches: bool = False
    writes: bool = False
    """Either counts announced uses too, and those of its callees."""

    def __add__(self, other: Usage) -> Usage:
        return total((self, other))

    @property
    def perhaps(self) -> Usage:
        """For code that may be skipped."""
        return replace(self, pauses=tuple(replace(each, is_certain=False) for each in self.pauses))

    @property
    def drops_copies(self) -> bool:
        return any(each.is_certain and each.writes for each in self.pauses)


NOTHING = Usage()


def total(usages: Iterable[Usage]) -> Usage:
    parts = [each for each in usages if each is not NOTHING]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    return Usage(
        tuple(wrap for each in parts for wrap in each.wraps),
        tuple(gap for each in parts for gap in each.gaps),
        tuple(dict.fromkeys(pause for each in parts for pause in each.pauses)),
        tuple(callee for each in parts for callee in each.callees),
        frozenset(kernel for each in parts for kernel in each.kernels),
        any(each.sends for each in parts),
        any(each.touches for each in parts),
        any(each.writes for each in parts),
    )


def unannounced(span: s.Span, reason: str, writes: bool = True, place: s.Expr | None = None) -> Usage:
    return Usage(gaps=(Gap(span, reason, writes, place),), touches=True, writes=writes)


def under_pause(usage: Usage, pause: Wrap) -> Usage:
    """Inside a pause, nothing else is needed."""
    cause = next((each for each in usage.gaps if each.writes), usage.gaps[0])
    return Usage((pause,), pauses=(Pause(cause, usage.writes),), touches=True, writes=usage.writes)
