"""A first look at a function's loops, which costs far less than converting it."""

from __future__ import annotations

from functools import partial

from loopwright.source.kinds import LOOPS, Kind, TypeKind
from loopwright.source.libclang import Cursor
from loopwright.source.places import Places
from loopwright.source.unit import Nest

_FLOATING = (TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.COMPLEX)


def nests_of(function: Cursor, places: Places) -> list[Nest]:
    """In source order."""
    found: list[Nest] = []
    around: list[tuple[int, int]] = []  # where each open loop ends, and its depth
    for number, (loop, _) in enumerate(function.descendants(LOOPS), 1):
        span = places.span(loop)
        while around and not (span.path == found[-1].span.path and span.start < around[-1][0]):
            around.pop()
        depth = (around[-1][1] if around else 0) + (not _runs_once(loop))
        if not around:
            found.append(Nest(span, number, depth, partial(_is_floating, loop)))
        elif depth > found[-1].depth:
            found[-1] = found[-1]._replace(depth=depth)
        around.append((span.end, depth))
    return found


def _runs_once(loop: Cursor) -> bool:
    return loop.kind == Kind.DO and (test := loop.children()[-1]).kind == Kind.INTEGER and test.value() == 0


def _is_floating(loop: Cursor) -> bool:
    operations = loop.descendants({Kind.BINARY, Kind.COMPOUND_ASSIGN})
    return any(each.type.canonical.kind in _FLOATING for each, _ in operations)
