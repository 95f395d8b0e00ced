"""The least and the greatest value of subscripts, as polynomials that a short test can hold."""

from __future__ import annotations

from collections.abc import Sequence

from loopwright.ir.affine import is_affine
from loopwright.ir.context import Context
from loopwright.ir.expr import ZERO, Poly
from loopwright.plan.ranges import NARROW, by_stride, is_predictable, possible_values
from loopwright.polyhedra.orders import hull
from loopwright.polyhedra.space import Space

Place = tuple[Poly, Context]


class Ranges:
    def __init__(self, space: Space) -> None:
        self._space = space
        self.signs: list[Poly] = []
        """The ranges so far hold only where none of these is negative."""

    def of(self, places: Sequence[Place]) -> tuple[Poly, Poly] | None:
        """None if they depend on the data."""
        parted, least, most = [], [0], [0]
        for poly, context in dict.fromkeys(places):
            loose = Poly(tuple(term for term in poly.terms if not is_predictable(Poly((term,)), context)))
            low, high = possible_values(loose)
            if high - low >= NARROW:
                return None
            least.append(low)
            most.append(high)
            parted.append((by_stride(poly - loose), context))
        first, last = Poly.of(min(least)), Poly.of(max(most))
        for stride in dict.fromkeys(stride for parts, _ in parted for stride in parts):
            start, end = self._hull([(parts.get(stride, ZERO), context) for parts, context in parted])
            for factor in map(Poly.of, stride):
                ends = self._hull([(factor, context) for parts, context in parted if stride in parts])
                self.signs += [factor] if factor.invariant else [*ends, start]
                start, end = (start * factor, end * factor) if factor.invariant else (start * ends[0], end * ends[1])
            first, last = first + start, last + end
        return first, last

    def _hull(self, places: Sequence[Place]) -> tuple[Poly, Poly]:
        assert all(is_affine(poly, context.counters) for poly, context in places)
        if len({poly for poly, _ in places}) == 1 and places[0][0].invariant:
            return places[0][0], places[0][0]
        return hull(self._space, [(context, [poly]) for poly, context in dict.fromkeys(places)]) or (ZERO, ZERO)
