"""The boxes of elements that a group's threads read, found from flat subscripts.

a[(i + p) * w + j + q], p and q in 0..4, for 8 by 32 threads   ->   12 rows of 36 elements, w apart

A box is only a way of numbering addresses. Its pitches need not be the array's own, and its rows may overlap.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd, prod

from loopwright.ir.affine import is_affine
from loopwright.ir.expr import ONE, Access, Array, Poly, Symbol, total
from loopwright.ir.tree import Block
from loopwright.plan.device.borders import Trips, trips_inside

LARGEST_STEP = 16
"""In rows, from one thread's window to the next."""

Vector = tuple[int, ...]


@dataclass(frozen=True)
class Read:
    """An access, as `start` plus a slope times each counter."""

    access: Access
    start: Poly
    slopes: Mapping[Symbol, Poly]
    trips: Trips
    """Of those counters that are a thread's own."""


@dataclass(frozen=True)
class Placed:
    """A `Read`, along each pitch of its window."""

    read: Read
    start: Vector
    slopes: Mapping[Symbol, Vector]

    def reach(self, axis: int, lengths: Trips) -> tuple[int, int]:
        """Its least and greatest place, while the grid's counters run from 0 over these lengths."""
        ends = [step[axis] * ({**self.read.trips, **lengths}[it] - 1) for it, step in self.slopes.items()]
        return self.start[axis] + sum(min(it, 0) for it in ends), self.start[axis] + sum(max(it, 0) for it in ends)


@dataclass(frozen=True)
class Window:
    """Reads of one array that move with the grid in the same way."""

    origin: Poly
    pitches: tuple[Poly, ...]
    reads: tuple[Placed, ...]

    @property
    def array(self) -> Array:
        return self.reads[0].read.access.array

    @cached_property
    def steps(self) -> dict[Symbol, Vector]:
        """For the counters of the grid that it moves with."""
        first = self.reads[0]
        return {counter: step for counter, step in first.slopes.items() if counter not in first.read.trips}

    @cached_property
    def count(self) -> int:
        """About how many different elements one iteration reads."""
        return min(
            sum(prod(each.read.trips.values()) for each in self.reads), self.volume(dict.fromkeys(self.steps, 1))
        )

    def box(self, lengths: Trips) -> list[range]:
        """The places along each pitch, for a group that runs so many iterations of each of the grid's loops."""
        reaches = ([each.reach(axis, lengths) for each in self.reads] for axis in range(len(self.pitches)))
        return [range(min(low for low, _ in each), max(high for _, high in each) + 1) for each in reaches]

    def volume(self, lengths: Trips) -> int:
        return prod(each.stop - each.start for each in self.box(lengths))

    def reuse(self, lengths: Trips) -> float:
        """Threads that read the very same window do not count, since a cache serves them as well."""
        return self.count * prod(lengths[each] for each in self.steps) / self.volume(lengths)


def windows_in(body: Block, lengths: Trips, uniform: Collection[Symbol]) -> list[Window]:
    """`lengths` are those of a usual group, whose threads all agree on the `uniform` symbols."""
    alike: dict[object, list[Read]] = {}
    for access, trips in _reads(body, {}):
        if read := _as_read(access, trips, lengths, uniform):
            found = alike.setdefault((access.array, *(read.slopes.get(each) for each in lengths)), [])
            found += [read] * (read not in found)
    return [window for reads in alike.values() if (window := _smallest_window(reads, lengths))]


def _reads(block: Block, trips: Trips) -> Iterator[tuple[Access, Trips]]:
    for node in block:
        yield from ((access, trips) for expr in node.expressions for access in expr.reads)
        for inner in node.blocks:
            yield from _reads(inner, trips_inside(node, trips))


def _as_read(access: Access, trips: Trips, grid: Collection[Symbol], uniform: Collection[Symbol]) -> Read | None:
    if access.array.temporary or access.array.table:
        return None
    start, slopes = access.offset, {}
    for counter in (*grid, *trips):
        if (slope := start.slope(counter)) is None:
            return None
        if slope.terms:
            start, slopes[counter] = start - slope * counter, slope
    # They will be evaluated whether or not the original gets there, so they may neither load nor divide.
    atoms = (atom for each in (start, *slopes.values()) for atom in each.atoms)
    if slopes and all(it.symbols <= {*uniform} and is_affine(Poly.of(it), uniform) for it in atoms):
        return Read(access, start, slopes, {each: trips[each] for each in slopes if each in trips})
    return None


def _smallest_window(reads: Sequence[Read], lengths: Trips) -> Window | None:
    """Each open size in a slope is a pitch. Constants are tried, for as long as one makes the box smaller."""
    first = min(reads, key=lambda each: len(each.start.terms))  # The others may be where a subscript has wrapped.
    outer = (first.start.slope(each) for each in sorted(first.start.symbols, key=str) if each.role == "counter")
    slopes = dict.fromkeys([*(it for each in reads for it in each.slopes.values()), *filter(None, outer)])
    pitches = [*dict.fromkeys(_primitive(each) for each in slopes if each.value is None), ONE]
    constants = (abs(each.value) for each in slopes if each.value)
    tried = dict.fromkeys(it // n for it in constants for n in range(1, LARGEST_STEP + 1) if it % n == 0 and it > n)
    best = _window(reads, first.start, pitches)
    while best:
        others = ((it, _window(reads, first.start, [*pitches, Poly.of(it)])) for it in tried)
        smaller = {it: new for it, new in others if new and new.volume(lengths) < best.volume(lengths)}
        if not smaller:
            break
        pitch, best = min(smaller.items(), key=lambda each: each[1].volume(lengths))
        pitches.append(Poly.of(pitch))
    return best


def _primitive(slope: Poly) -> Poly:
    return slope.divided(slope.content if slope.terms[0][1] > 0 else -slope.content) or slope


def _window(reads: Sequence[Read], origin: Poly, pitches: Sequence[Poly]) -> Window | None:
    """Of those reads that lie a constant number of pitches from the origin."""
    pitches = sorted(pitches, key=lambda each: (len(each.terms[0][0]), each.terms[0][1]), reverse=True)
    placed = []
    for read in reads:
        start, *slopes = (_along(pitches, each) for each in (read.start - origin, *read.slopes.values()))
        if start and all(slopes):
            placed.append(Placed(read, start, dict(zip(read.slopes, slopes, strict=True))))
    return _without_gaps(Window(origin, tuple(pitches), tuple(placed))) if placed else None


def _along(pitches: Sequence[Poly], distance: Poly) -> Vector:
    """How many of each pitch make up the distance; nothing if none do."""
    counts: list[int] = []
    for pitch in pitches:
        monomial, size = pitch.terms[0]
        counts.append((dict(distance.terms).get(monomial, 0) + size // 2) // size)
        distance -= pitch * counts[-1]
    return () if distance.terms else tuple(counts)


def _without_gaps(window: Window) -> Window:
    """Where only every second place along a pitch is read, the pitch is doubled."""
    vectors = [vector for each in window.reads for vector in (each.start, *each.slopes.values())]
    gaps = {axis: gap for axis, column in enumerate(zip(*vectors, strict=True)) if (gap := gcd(*column))}

    def closed(vector: Vector) -> Vector:
        return tuple(vector[axis] // gap for axis, gap in gaps.items())

    reads = (
        Placed(each.read, closed(each.start), {counter: closed(step) for counter, step in each.slopes.items()})
        for each in window.reads
    )
    return replace(window, pitches=tuple(window.pitches[axis] * gap for axis, gap in gaps.items()), reads=tuple(reads))


def weighted(vector: Sequence[Poly | int], weights: Sequence[Poly | int]) -> Poly:
    return total(Poly.of(each) * weight for each, weight in zip(vector, weights, strict=True))
