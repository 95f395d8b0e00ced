"""Patterns as views of buffers. A tiler copies nothing: it only changes how subscripts are worked out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from loopwright.ir.build import conjunction, holds, index, select
from loopwright.ir.expr import ONE, ZERO, Expr, Op, Poly, Symbol, total
from loopwright.ir.names import Names
from loopwright.ir.types import LONG
from loopwright.model.language import Tiler, Vector
from loopwright.model.lowering.quantities import Quantities, text
from loopwright.model.lowering.text import Block

Point = Sequence[Poly]


@dataclass(frozen=True)
class Buffer:
    name: str
    type: str
    shape: tuple[Poly, ...]
    is_scalar: bool = False
    """It is a variable, and not an array or a pointer."""

    @property
    def root(self) -> Buffer:
        return self


@dataclass(frozen=True)
class Pattern:
    of: View
    corner: tuple[Poly, ...]
    fitting: tuple[tuple[Poly, ...], ...]
    shape: tuple[Poly, ...]

    @property
    def root(self) -> Buffer:
        return self.of.root


View = Buffer | Pattern


def elements(shape: Point) -> Poly:
    return prod(shape, start=ONE)


def with_rank(view: View, rank: int) -> View:
    """A link may join a scalar with no dimension to one with a dimension of 1."""
    zero = (ZERO,) * len(view.shape)
    return view if len(zero) == rank else Pattern(view, zero, (zero,) * rank, (ONE,) * rank)


class Subscripts:
    """Knows the range of every counter, and so wraps only what may leave its array."""

    def __init__(self, quantities: Quantities, names: Names) -> None:
        self._quantities, self._names = quantities, names
        self._lengths: dict[Expr, Poly] = {}

    def counter(self, name: str, length: Poly) -> Poly:
        """From 0 to below `length`."""
        if length == ONE:
            return ZERO
        self._lengths[symbol := Symbol(name, "counter")] = length
        return Poly.of(symbol)

    def tiled(self, array: View, tiler: Tiler, repetition: Point, pattern: Vector) -> Pattern:
        polys = self._quantities.polys
        origin, paving, fitting = tiler.spelt_out(len(array.shape), (1,) * len(repetition), pattern)
        corner = _moved(polys(origin), list(map(polys, paving)), repetition)
        return Pattern(array, corner, tuple(map(polys, fitting)), polys(pattern))

    def element(self, view: View, point: Point, block: Block) -> str:
        offset = self._offset(view, point, block)
        return view.root.name if view.root.is_scalar else f"{view.root.name}[{text(offset)}]"

    def address(self, view: View, block: Block) -> str:
        """Of its first element."""
        offset, name = self._offset(view, [ZERO] * len(view.shape), block), view.root.name
        return f"&{name}" if view.root.is_scalar else f"&{name}[{text(offset)}]" if offset.terms else name

    def is_contiguous(self, view: View) -> bool:
        point = [self.counter(f"lw_{axis}", length) for axis, length in enumerate(view.shape)]
        first = self._offset(view, [ZERO] * len(point), None)
        return self._offset(view, point, None) - first == _row_major(point, view.shape)

    def _offset(self, view: View, point: Point, block: Block | None) -> Poly:
        while isinstance(view, Pattern):
            moved = zip(_moved(view.corner, view.fitting, point), view.of.shape, strict=True)
            view, point = view.of, [self._wrapped(subscript, length, block) for subscript, length in moved]
        return _row_major(point, view.shape)

    def _wrapped(self, value: Poly, length: Poly, block: Block | None) -> Poly:
        """The tests are the kind that the planner takes out of a grid's interior."""
        if length.value:
            value = Poly.sum((each, c % length.value if abs(c) >= length.value else c) for each, c in value.terms)
            if value.value is not None:
                return Poly.of(value.value % length.value)
        ends, is_natural = self._range(value), self._quantities.is_natural
        may_be_low, may_be_high = not (ends and is_natural(ends[0])), not (ends and is_natural(length - 1 - ends[1]))
        if not (may_be_low or may_be_high):
            return value
        x, n = index(value), index(length)
        wrapped: Expr = Op("%", (Op("+", (Op("%", (x, n), LONG), n), LONG) if may_be_low else x, n), LONG)
        if not block:
            self._lengths[wrapped] = length
            return Poly.of(wrapped)
        if ends and is_natural(ends[0] + length) and is_natural(length * 2 - 1 - ends[1]):
            wrapped = select(holds(value, "<", length), x, index(value - length)) if may_be_high else x
            wrapped = select(holds(value, "<", 0), index(value + length), wrapped) if may_be_low else wrapped
        elif not length.value:
            tests = [holds(value, ">=", 0)] * may_be_low + [holds(value, "<", length)] * may_be_high
            wrapped = select(conjunction(*tests), x, wrapped)
        block.add(f"const long {(name := self._names.fresh('at'))} = {text(wrapped)};")
        return self.counter(name, length)

    def _range(self, value: Poly) -> tuple[Poly, Poly] | None:
        """None where a step's sign depends on the sizes."""
        steps: dict[Expr | None, Poly] = {}
        for monomial, c in value.terms:
            counter = next((atom for atom in monomial if atom in self._lengths), None)
            steps[counter] = steps.get(counter, ZERO) + Poly(((tuple(it for it in monomial if it != counter), c),))
        low = high = steps.pop(None, ZERO)
        is_known = True
        for counter, step in steps.items():
            assert counter
            reach = self._quantities.bounded(step * (self._lengths[counter] - 1))
            if self._quantities.is_natural(step):
                high += reach
            else:
                low, is_known = low + reach, is_known and self._quantities.is_natural(-step)
        return (low, high) if is_known else None


def _moved(start: Point, columns: Sequence[Point], counts: Point) -> tuple[Poly, ...]:
    steps = list(zip(columns, counts, strict=True))
    return tuple(first + total(column[axis] * count for column, count in steps) for axis, first in enumerate(start))


def _row_major(point: Point, shape: Point) -> Poly:
    return total(subscript * elements(shape[axis + 1 :]) for axis, subscript in enumerate(point))
