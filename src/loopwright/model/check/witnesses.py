"""Decides a claim about numbers that the symbolic proof left over, and finds the element that refutes it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple, TypeVar, cast

from loopwright.model.check.cover import Cover, joined
from loopwright.optimiser.isolation import within
from loopwright.polyhedra.space import OverBudget
from loopwright.polyhedra.toroidal import Lattice, Point, Write, collision, first_unwritten

OPERATIONS, SECONDS = 1_000_000, 2.0
"""isl's budget for each question."""
MOST_ENUMERATED, PROBES = 1 << 16, 32
Answer = TypeVar("Answer")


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
    """With as many writes as elements and no two alike, none is missed; so isl needs no complement."""
    shape, lattices = _numbers(cover)
    writes, elements = _count(lattices), prod(shape)
    with suppress(OverBudget):
        if pair := _asked(partial(collision, shape, lattices, OPERATIONS)):
            return Twice(_element(shape, lattices[pair[0].lattice], pair[0].steps), pair)
        if writes == elements:
            return None
    if writes < elements and (missed := _missed(*_numbers(joined(cover)))) is not None:
        return Never(missed)
    if min(writes, elements) <= MOST_ENUMERATED:
        return _enumerated(shape, lattices)
    return Undecided() if writes == elements else Miscount(writes, elements)


def _asked(question: Callable[[], Answer]) -> Answer:
    """Raises `OverBudget` also if the time runs out, since a single operation of isl's may take very long."""
    if not (answers := within(SECONDS, partial(_answers, question))):
        raise OverBudget
    return answers[0]


def _answers(question: Callable[[], Answer]) -> list[Answer]:
    try:
        return [question()]
    except OverBudget:
        return []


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
    try:
        return _asked(partial(first_unwritten, list(_likely_gaps(shape, lattices)), shape, lattices, OPERATIONS))
    except OverBudget:
        return None


def _likely_gaps(shape: Point, lattices: Sequence[Lattice]) -> Iterator[Point]:
    """A thin gap is nearly always one step past the end of a column, and chance finds a wide one."""
    yield (0,) * len(shape)
    for lattice in lattices:
        for n, extent in enumerate(lattice.extents):
            for steps in extent, -1:
                yield _element(shape, lattice, tuple(steps * (it == n) for it in range(len(lattice.extents))))
    for lattice, axis in product(lattices, range(len(shape))):
        yield tuple((it + (n == axis)) % shape[n] for n, it in enumerate(lattice.origin))
    dice = Random(0)
    for _ in range(PROBES):
        yield tuple(map(dice.randrange, shape))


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
