"""The symbolic part of the proof that writes cover an array exactly once.

Each step keeps the answer for all values of the sizes:

    fuse   4 steps of 1, N steps of 4                  ->  4*N steps of 1
    join   N steps of 1 from 0, M steps of 1 from N    ->  N+M steps of 1 from 0
    peel   4 steps of 1, all else in multiples of 4    ->  all else, on every fourth element

Most tilers end as one write to one element.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, permutations
from math import gcd
from typing import NamedTuple

from loopwright.model.check.quantities import (
    Facts,
    Quantity,
    is_multiple,
    looks_negative,
    minus,
    plus,
    times,
    wrapped,
)
from loopwright.model.formula import Formula

Point = tuple[Quantity, ...]
MOST_DIRECTIONS, MOST_JOINS = 16, 32


class Column(NamedTuple):
    """A paving or a fitting vector, and the number of steps along it."""

    vector: Point
    extent: Quantity


class Box(NamedTuple):
    """The writes to the origin plus any steps along the columns."""

    origin: Point
    columns: tuple[Column, ...]


class Cover(NamedTuple):
    """The claim that the boxes write each element of a toroidal array once."""

    shape: Point
    boxes: tuple[Box, ...]

    @property
    def is_trivial(self) -> bool:
        return all(it == 1 for it in self.shape) and len(self.boxes) == 1 and not self.boxes[0].columns


def from_zero(cover: Cover) -> Cover:
    """Only the differences between origins matter, since the array wraps around."""
    first = cover.boxes[0].origin
    return Cover(cover.shape, tuple(Box(tuple(map(minus, it.origin, first)), it.columns) for it in cover.boxes))


def joined(cover: Cover) -> Cover:
    """The same writes, in fewer boxes with fewer columns."""
    shape, boxes = cover.shape, [_tidied(it, cover.shape) for it in cover.boxes]
    for _ in range(MOST_JOINS if len(boxes) > 1 else 0):
        attempts = (_joined_along(it, boxes, shape) for it in _directions(boxes))
        if not (fewer := next((it for it in attempts if len(it) < len(boxes)), None)):
            break
        boxes = fewer
    return Cover(shape, tuple(boxes))


def reduced(cover: Cover, facts: Facts) -> Cover | None:
    """A claim about numbers alone that holds only if this one always does, if there is such a claim."""
    shape, boxes = from_zero(joined(cover))
    grain: list[Quantity] = [1] * len(shape)
    while digit := next(_lowest_digits(boxes, shape, grain, facts), None):
        axis, column = digit
        grain[axis] = times(grain[axis], column.extent)
        boxes = tuple(Box(it.origin, _without(it.columns, column)) for it in boxes)
    return _coarsened(boxes, shape, grain)


def _moved(point: Point, vector: Point, steps: Quantity) -> Point:
    return tuple(plus(a, times(b, steps)) for a, b in zip(point, vector, strict=True))


def _without(columns: Sequence[Column], column: Column) -> tuple[Column, ...]:
    place = columns.index(column)
    return (*columns[:place], *columns[place + 1 :])


def _points_back(vector: Point) -> bool:
    return looks_negative(next(filter(None, vector), 0))


def _continues(inner: Column, outer: Column) -> bool:
    steps = list(zip(inner.vector, outer.vector, strict=True))
    return all(bool(a) == bool(b) for a, b in steps) and all(times(a, inner.extent) == b for a, b in steps)


def _tidied(box: Box, shape: Point) -> Box:
    """With columns that point forward, fused, and in an order that makes equal boxes compare equal."""
    origin, columns = box.origin, []
    for vector, extent in box.columns:
        if _points_back(vector):
            origin, vector = _moved(origin, vector, minus(extent, 1)), tuple(times(it, -1) for it in vector)
        if extent != 1:
            columns.append(Column(vector, extent))
    while pair := next(((a, b) for a, b in permutations(columns, 2) if _continues(a, b)), None):
        inner, outer = pair
        columns = [*_without(_without(columns, inner), outer), Column(inner.vector, times(inner.extent, outer.extent))]
    return Box(tuple(map(wrapped, origin, shape)), tuple(sorted(columns, key=lambda it: _rank((*it[0], it[1])))))


def _rank(point: Point) -> list[tuple[int, str]]:
    return [(it, "") if isinstance(it, int) else (1 << 64, str(it)) for it in point]


def _directions(boxes: Sequence[Box]) -> Iterator[Point]:
    """The boxes' own come first, or else two opposite borders would be joined across what lies between them."""
    yield from islice(dict.fromkeys(it.vector for box in boxes for it in box.columns), MOST_DIRECTIONS)
    for columns, count in Counter(it.columns for it in boxes).most_common(MOST_DIRECTIONS):
        if count > 1:
            origins = sorted((it.origin for it in boxes if it.columns == columns), key=_rank)
            yield min((tuple(map(minus, second, first)) for first, second in pairwise(origins)), key=_rank)


def _joined_along(direction: Point, boxes: list[Box], shape: Point) -> list[Box]:
    runs: dict[Box, Quantity] = {}
    for box in boxes:
        column = next((it for it in box.columns if it.vector == direction), None)
        start = Box(box.origin, _without(box.columns, column)) if column else box
        if start in runs:
            return boxes
        runs[start] = column.extent if column else 1
    for start in list(runs):
        while start in runs:
            after = Box(tuple(map(wrapped, _moved(start.origin, direction, runs[start]), shape)), start.columns)
            if after == start or after not in runs:
                break
            runs[start] = plus(runs[start], runs.pop(after))
    return [_tidied(Box(it.origin, (*it.columns, Column(direction, extent))), shape) for it, extent in runs.items()]


def _lowest_digits(
    boxes: Sequence[Box], shape: Point, grain: Sequence[Quantity], facts: Facts
) -> Iterator[tuple[int, Column]]:
    """Columns whose step can be read from one coordinate, in which all that is left is a multiple of the grain."""
    for axis, (length, unit) in enumerate(zip(shape, grain, strict=True)):
        for column in boxes[0].columns if unit != length else ():
            if not column.vector[axis] or not all(column in it.columns for it in boxes):
                continue
            period = times(unit, column.extent)
            if isinstance(length, int) and not is_multiple(length, period, facts):
                continue
            others = (
                point[axis]
                for box in boxes
                for point in (box.origin, *(it.vector for it in _without(box.columns, column)))
            )
            if _visits_all(column.vector[axis], unit, period, facts) and all(
                is_multiple(it, period, facts) for it in others
            ):
                yield axis, column


def _visits_all(step: Quantity, unit: Quantity, period: Quantity, facts: Facts) -> bool:
    """Whether the steps reach every multiple of the unit, modulo the period."""
    if isinstance(step, int) and isinstance(period, int):
        return gcd(step, period) == unit
    return is_multiple(minus(step, unit), period, facts) or is_multiple(plus(step, unit), period, facts)


def _coarsened(boxes: Sequence[Box], shape: Point, grain: Sequence[Quantity]) -> Cover | None:
    """In units of the grain. A length that comes out whole also shows that every period divided it."""
    lengths = tuple(map(_quotient, shape, grain))
    if any(it is None or it < 1 for it in lengths):
        return None

    def point(fine: Point) -> Point | None:
        coarse = [0 if n == 1 else _quotient(it, unit) for it, unit, n in zip(fine, grain, lengths, strict=True)]
        return None if None in coarse else tuple(it or 0 for it in coarse)

    made = []
    for box in boxes:
        origin, *vectors = (point(it) for it in (box.origin, *(column.vector for column in box.columns)))
        extents = [it.extent for it in box.columns]
        if origin is None or None in vectors or not all(isinstance(it, int) for it in extents):
            return None
        made.append(Box(origin, tuple(Column(it or (), extent) for it, extent in zip(vectors, extents, strict=True))))
    return Cover(tuple(it or 0 for it in lengths), tuple(made))


def _quotient(a: Quantity, b: Quantity) -> int | None:
    return 1 if a == b else 0 if a == 0 else (Formula.of(a) / b).value if b else None
