"""Questions about lattices of writes to an array that wraps around. Each raises `OverBudget` if isl cannot answer."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import islpy as isl

from loopwright.polyhedra.space import Space

OPERATIONS = 1_000_000
Point = tuple[int, ...]


class Lattice(NamedTuple):
    """Index `x`, below `extents`, writes element `(origin + x * vectors) mod shape`."""

    origin: Point
    vectors: tuple[Point, ...]
    extents: Point


class Write(NamedTuple):
    lattice: int
    steps: Point


def collision(shape: Point, lattices: Sequence[Lattice]) -> tuple[Write, Write] | None:
    """Two writes to one element."""
    space = Space()
    with space.budget(OPERATIONS):
        for n, lattice in enumerate(lattices):
            if gap := _self_collision(space, shape, lattice):
                return Write(n, tuple(max(0, -it) for it in gap)), Write(n, tuple(max(0, it) for it in gap))
        for m, n in _near_pairs(shape, lattices):
            one, other = lattices[m], lattices[n]
            origin = tuple(a - b for a, b in zip(one.origin, other.origin, strict=True))
            vectors = (*one.vectors, *(tuple(-it for it in vector) for vector in other.vectors))
            ranges = [(0, it - 1) for it in (*one.extents, *other.extents)]
            if (found := _solution(space, shape, origin, vectors, ranges)) is not None:
                return Write(m, found[: len(one.extents)]), Write(n, found[len(one.extents) :])
    return None


def first_unwritten(shape: Point, lattices: Sequence[Lattice]) -> Point | None:
    space = Space()
    names = [f"e{axis}" for axis in range(len(shape))]
    with space.budget(OPERATIONS):
        left = space.set(f"{{ [{', '.join(names)}] : {_bounds(names, [(0, it - 1) for it in shape])} }}")
        for origin, vectors, extents in lattices:
            steps = [f"x{n}" for n in range(len(extents))]
            reached = [f"{it} - {name}" for it, name in zip(_coordinates(origin, vectors), names, strict=True)]
            test = f"{_bounds(steps, [(0, it - 1) for it in extents])} and {_all_zero(reached, shape)}"
            test = f"exists {', '.join(steps)} : {test}" if steps else test
            left = left.subtract(space.set(f"{{ [{', '.join(names)}] : {test} }}"))
        return _sample(left.lexmin(), len(shape))


def first_unwritten_of(elements: Sequence[Point], shape: Point, lattices: Sequence[Lattice]) -> Point | None:
    """Far less work for isl than to find one by itself."""
    space = Space()
    with space.budget(OPERATIONS):
        for element in elements:
            for origin, vectors, extents in lattices:
                offset = tuple(a - b for a, b in zip(origin, element, strict=True))
                if _solution(space, shape, offset, vectors, [(0, it - 1) for it in extents]) is not None:
                    break
            else:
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


def _near_pairs(shape: Point, lattices: Sequence[Lattice]) -> Iterator[tuple[int, int]]:
    """Those whose bounding boxes meet."""
    spans = [[_span(it, axis) for axis in range(len(shape))] for it in lattices]
    for m, n in combinations(range(len(lattices)), 2):
        for (a, a_width), (b, b_width), length in zip(spans[m], spans[n], shape, strict=True):
            if (b - a) % length > a_width and (a - b) % length > b_width:
                break
        else:
            yield m, n


def _span(lattice: Lattice, axis: int) -> tuple[int, int]:
    reaches = [vector[axis] * (extent - 1) for vector, extent in zip(lattice.vectors, lattice.extents, strict=True)]
    return lattice.origin[axis] + sum(min(0, it) for it in reaches), sum(map(abs, reaches))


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
