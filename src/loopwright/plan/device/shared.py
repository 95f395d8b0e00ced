"""Questions about generated loops that a device's threads share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from loopwright.ir.build import extremum, floor_div
from loopwright.ir.expr import ONE, Poly
from loopwright.ir.rewrite import substituted
from loopwright.ir.tree import Block, Loop, loops, writes


class Extent(NamedTuple):
    """The elements that an array has on the device."""

    low: Poly
    length: Poly


def shared_loops(block: Block) -> list[Loop]:
    return [each for each in loops(block) if each.strategy.kind == "grid"]


def team_loops(block: Block) -> list[Loop]:
    return [each for each in loops(block) if each.strategy.kind == "team"]


def scatters(loop: Loop) -> bool:
    """Whether its threads accumulate into elements that vary."""
    own = {each.counter for each in loops((loop,))}
    return any(it.array in loop.strategy.reduced and (it.symbols & own or it.indirections) for it in writes(loop.body))


def loops_around(inner: Loop, nest: Loop) -> list[Loop]:
    return [each for each in loops((nest,)) if inner in loops(each.body)]


def usual_length(inner: Loop, nest: Loop) -> Poly:
    """In the middle iteration of each loop around it."""
    length = inner.upper - inner.lower + 1
    for outer in reversed(loops_around(inner, nest)):
        length = substituted(length, {outer.counter: floor_div(outer.lower + outer.upper, 2)})
    return length


def length_along(axis: int, nest: Loop) -> Poly:
    """About the most iterations that a loop along the axis has. Any number would give the right result."""
    found = ONE
    for loop in (each for each in shared_loops((nest,)) if each.strategy.axis == axis):
        counts = [loop.upper - loop.lower + 1]
        for outer in reversed(loops_around(loop, nest)):
            counts = list(dict.fromkeys(new for each in counts for new in _at_corners(each, outer)))
        for count in counts:
            found = count if found == ONE else extremum("max", found, count)
    return found


def _at_corners(count: Poly, outer: Loop) -> Iterator[Poly]:
    for value in (outer.lower, floor_div(outer.lower + outer.upper, 2), outer.upper):
        yield substituted(count, {outer.counter: value})
