"""Questions about lattices of writes to an array that wraps around. Each raises `OverBudget` if isl cannot answer."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import islpy as isl

from loopwright.polyhedra.space import Space

Point = tuple[int, ...]
Span = tuple[int, int]
"""The lowest coordinate, and how far above it the highest is."""


class Lattice(NamedTuple):
    """Index `x`, below `extents`, writes element `(origin + x * vectors) mod shape`."""

    origin: Point
    vectors: tuple[Point, ...]
    extents: Point


class Write(NamedTuple):
    lattice: int
    steps: Point


def collision(shape: Point, lattices: Sequence[Lattice], operations: int) -> tuple[Write, Write] | None:
    """Two writes to one element."""
    space = Space()
    with space.budget(operations):
        for n, lattice in enumerate(lattices):
            if gap := _self_collision(space, shape, lattice):
                return Write(n, tuple(max(0, -it) for it in gap)), Write(n, tuple(max(0, it) for it in gap))
        spans = [_spans(it) for it in lattices]
        for m, n in combinations(range(len(lattices)), 2):
            if not _meet(spans[m], spans[n], shape):
                continue
            one, other = lattices[m], lattices[n]
            origin = tuple(a - b for a, b in zip(one.origin, other.origin, strict=True))
            vectors = (*one.vectors, *(tuple(-it for it in vector) for vector in other.vectors))
            ranges = [(0, it - 1) for it in (*one.extents, *other.extents)]
            if (found := _solution(space, shape, origin, vectors, ranges)) is not None:
                return Write(m, found[: len(one.extents)]), Write(n, found[len(one.extents) :])
    return None


def first_unwritten(
    elements: Iterable[Point], shape: Point, lattices: Sequence[Lattice], operations: int
) -> Point | None:
    """Of these candidates. isl could subtract the writes from the array, but that can take minutes."""
    space, spans = Space(), [_spans(it) for it in lattices]

    def writes(lattice: Lattice, element: Point) -> bool:
        offset = tuple(a - b for a, b in zip(lattice.origin, element, strict=True))
        return _solution(space, shape, offset, lattice.vectors, [(0, it - 1) for it in lattice.extents]) is not None

    with space.budget(operations):
        for element in elements:
            here = [(it, 0) for it in element]
            if not any(
                _meet(span, here, shape) and writes(it, element) for it, span in zip(lattices, spans, strict=True)
            ):
                return element
    return None


def _self_collision(space: Space, shape: Point, lattice: Lattice) -> Point | None:
    """The difference of the two indices, which halves the unknowns. Its first entry that is not zero is positive."""
    for first in reversed(range(len(lattice.extents))):
        ranges = [
            (0, 0) if n < first else (1 if n == first else 1 - it, it - 1) for n, it in enumerate(lattice.extents)
        ]
        if found := _solution(space, shape, (0,) * len(shape), lattice.vectors, ranges):
            return found
    return None


def _spans(lattice: Lattice) -> list[Span]:
    """Its bounding box."""
    reaches = [
        [it * (extent - 1) for it in vector] for vector, extent in zip(lattice.vectors, lattice.extents, strict=True)
    ]
    return [
        (start + sum(min(0, it[axis]) for it in reaches), sum(abs(it[axis]) for it in reaches))
        for axis, start in enumerate(lattice.origin)
    ]


def _meet(one: Sequence[Span], other: Sequence[Span], shape: Point) -> bool:
    return all(
        (b - a) % length <= a_width or (a - b) % length <= b_width
        for (a, a_width), (b, b_width), length in zip(one, other, shape, strict=True)
    )


def _solution(
    space: Space, shape: Point, origin: Point, vectors: Sequence[Point], ranges: Sequence[tuple[int, int]]
) -> Point | None:
    """Steps, within the ranges, that lead from the origin to element zero."""
    steps = [f"x{n}" for n in range(len(ranges))]
    test = f"{_bounds(steps, ranges)} and {_all_zero(_coordinates(origin, vectors), shape)}"
    return _sample(space.set(f"{{ [{', '.join(steps)}] : {test} }}"), len(steps))


def _coordinates(origin: Point, vectors: Sequence[Point]) -> list[str]:
    return [
        " + ".join([str(start), *(f"{it[axis]}*x{n}" for n, it in enumerate(vectors) if it[axis])])
        for axis, start in enumerate(origin)
    ]


def _bounds(names: Sequence[str], ranges: Sequence[tuple[int, int]]) -> str:
    return " and ".join(f"{low} <= {it} <= {high}" for it, (low, high) in zip(names, ranges, strict=True)) or "true"


def _all_zero(coordinates: Sequence[str], shape: Point) -> str:
    return " and ".join(f"({it}) mod {n} = 0" for it, n in zip(coordinates, shape, strict=True)) or "true"


def _sample(points: isl.Set, rank: int) -> Point | None:
    if (point := points.sample_point()).is_void():
        return None
    return tuple(point.get_coordinate_val(isl.dim_type.set, n).to_python() for n in range(rank))
