"""Decides a claim about numbers that the symbolic proof left over, and finds the element that refutes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple, cast

from loopwright.model.check.cover import Cover, joined
from loopwright.polyhedra.space import OverBudget
from loopwright.polyhedra.toroidal import Lattice, Point, Write, collision, first_unwritten, first_unwritten_of

MOST_ENUMERATED, PROBES = 1 << 16, 32


class Twice(NamedTuple):
    element: Point
    writes: tuple[Write, Write]


class Never(NamedTuple):
    element: Point


class Miscount(NamedTuple):
    """The claim is false, though no element could be found to show it."""

    writes: int
    elements: int


class Undecided:
    pass


Fault = Twice | Never | Miscount | Undecided


@lru_cache(maxsize=1024)
def is_exact(cover: Cover) -> bool:
    """False also if it cannot be decided."""
    shape, lattices = _numbers(cover)
    return _count(lattices) == prod(shape) and fault(cover) is None


@lru_cache(maxsize=1024)
def fault(cover: Cover) -> Fault | None:
    """With as many writes as elements and no two alike, none is missed; so isl seldom needs a complement."""
    shape, lattices = _numbers(cover)
    writes, elements = _count(lattices), prod(shape)
    try:
        if pair := collision(shape, lattices):
            return Twice(_element(shape, lattices[pair[0].lattice], pair[0].steps), pair)
        if writes == elements:
            return None
    except OverBudget:
        pass
    if writes < elements and (missed := _missed(*_numbers(joined(cover)))) is not None:
        return Never(missed)
    if min(writes, elements) <= MOST_ENUMERATED:
        return _enumerated(shape, lattices)
    return Undecided() if writes == elements else Miscount(writes, elements)


def _numbers(cover: Cover) -> tuple[Point, list[Lattice]]:
    lattices = [
        (box.origin, tuple(it.vector for it in box.columns), tuple(it.extent for it in box.columns))
        for box in cover.boxes
    ]
    return cast(Point, cover.shape), [Lattice(*cast(Lattice, it)) for it in lattices]


def _count(lattices: Sequence[Lattice]) -> int:
    return sum(prod(it.extents) for it in lattices)


def _element(shape: Point, lattice: Lattice, steps: Point) -> Point:
    return tuple(
        (lattice.origin[axis] + sum(n * it[axis] for n, it in zip(steps, lattice.vectors, strict=True))) % length
        for axis, length in enumerate(shape)
    )


def _missed(shape: Point, lattices: Sequence[Lattice]) -> Point | None:
    with suppress(OverBudget):
        return first_unwritten(shape, lattices)
    dice = Random(0)
    with suppress(OverBudget):
        return first_unwritten_of([tuple(map(dice.randrange, shape)) for _ in range(PROBES)], shape, lattices)
    return None


def _enumerated(shape: Point, lattices: Sequence[Lattice]) -> Twice | Never | None:
    """It ends within one step more than there are writes or elements, whichever are fewer."""
    written: dict[Point, Write] = {}
    for n, lattice in enumerate(lattices):
        for steps in _indices(lattice.extents):
            if (element := _element(shape, lattice, steps)) in written:
                return Twice(element, (written[element], Write(n, steps)))
            written[element] = Write(n, steps)
    return next((Never(it) for it in _indices(shape) if it not in written), None)


def _indices(extents: Point) -> Iterator[Point]:
    # `product` stores its ranges, and the end of a long one is never reached.
    return product(*(range(min(it, MOST_ENUMERATED + 1)) for it in extents))
