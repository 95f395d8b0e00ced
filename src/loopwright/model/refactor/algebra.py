"""What can be proved about formulas at every size at which a model is valid."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from math import floor, lcm

from loopwright.model.formula import ONE, STREAM, ZERO, Division, Formula
from loopwright.model.language import Model, Repeated, Vector
from loopwright.model.sizes import Sizes

Column = tuple[Formula, ...]


class UnknownOrderError(Exception):
    """Which of two formulas is the larger depends on the sizes."""


class Algebra:
    """A test that cannot be proved is false."""

    def __init__(self, model: Model, left_open: Collection[str]) -> None:
        self._sizes = Sizes(model, left_open={STREAM, *left_open})
        defaults = Sizes(model)
        self._defaults = {name: defaults.formula(name) for name in (STREAM, *left_open)}
        # An extent is whole and positive, so `N/2 - 1` shows that N is even, and at least 4.
        self._least: dict[str, Fraction] = {}
        self._units: dict[str, int] = {}
        for extent in self.column(_extents(model)):
            constant = _constant(extent)
            for name in extent.names:
                slope = ((extent - Formula.of(constant)) / Formula.atom(name)).number
                if slope is not None and slope > 0:
                    self._least[name] = max((1 - constant) / slope, self._least.get(name, (1 - constant) / slope))
                    if constant.denominator == 1:
                        self._units[name] = lcm(slope.denominator, self._units.get(name, 1))

    def column(self, vector: Vector) -> Column:
        return self._sizes.formulas(vector)

    def now(self, formula: Formula) -> Fraction:
        """At the model's own sizes. It may guide a choice, but proves nothing."""
        number = formula.given(self._defaults).number
        assert number is not None
        return number

    def is_whole(self, formula: Formula) -> bool:
        scaled = formula.given({name: Formula.atom(name) * unit for name, unit in self._units.items()})
        return scaled.fraction[1] == ONE and not any(isinstance(it, Division) and it.op == "/" for it in scaled.atoms)

    def is_ordered(self, low: Formula, high: Formula) -> bool:
        """Whether `low <= high`."""
        gap = high - low
        if not gap.atoms <= self._least.keys() or gap.fraction[1].names:
            return False
        shifted = gap.given({name: Formula.atom(name) + Formula.of(self._least[name]) for name in gap.names})
        return all(c > 0 for _, c in shifted.terms)

    def bounds(self, formulas: Iterable[Formula]) -> tuple[Formula, Formula]:
        ordered = sorted(formulas, key=self.now)
        if not all(self.is_ordered(ordered[0], it) and self.is_ordered(it, ordered[-1]) for it in ordered):
            raise UnknownOrderError
        return ordered[0], ordered[-1]

    def span(self, start: Formula, moves: Iterable[tuple[Formula, Formula]]) -> tuple[Formula, Formula]:
        """The least and the greatest of `start + step * index + ...`, for moves of `(step, extent)`."""
        low = high = start
        for step, extent in moves:
            if extent != ONE:
                back, forth = self.bounds([ZERO, step])
                low, high = low + back * (extent - 1), high + forth * (extent - 1)
        return low, high

    def floor(self, dividend: Formula, divisor: Formula) -> Formula:
        """The divisor is positive."""
        for near in (dividend, dividend + 1 - divisor):
            if self.is_whole(near / divisor):
                return near / divisor
        constant = _constant(quotient := dividend / divisor)
        if self.is_whole(rest := quotient - Formula.of(constant)):
            return rest + floor(constant)
        if self.is_ordered(ZERO, dividend) and self.is_ordered(dividend + 1, divisor):
            return ZERO
        return dividend.divided("//", divisor)

    def is_whole_turn(self, column: Column, shape: Column) -> bool:
        """Whether a move by `column` comes back to the same element."""
        return all(self.is_whole(quotient(step, extent)) for step, extent in zip(column, shape, strict=True))


def quotient(dividend: Formula, divisor: Formula) -> Formula:
    """Unlike `/`, it sees that `(2*N - 4) / (N - 2)` is 2."""
    monomial, c = min(divisor.terms, key=str)
    multiple = Formula.of(dict(dividend.terms).get(monomial, Fraction()) / c)
    return multiple if multiple * divisor == dividend else dividend / divisor


def ratio(column: Column, unit: Column) -> Formula | None:
    """The `k` for which `column` is `k * unit`."""
    found = next((quotient(a, b) for a, b in zip(column, unit, strict=True) if b), None)
    return found if found is not None and scaled(unit, found) == column else None


def scaled(column: Column, factor: Formula | int) -> Column:
    return tuple(each * factor for each in column)


def moved(start: Column, columns: Iterable[Column], times: Iterable[Formula]) -> Column:
    for column, count in zip(columns, times, strict=True):
        start = tuple(a + b * count for a, b in zip(start, column, strict=True))
    return start


def zeros(rank: int) -> Column:
    return (ZERO,) * rank


def along(axis: int, rank: int, step: Formula = ONE) -> Column:
    return changed(zeros(rank), axis, step)


def changed(column: Column, axis: int, value: Formula) -> Column:
    return (*column[:axis], value, *column[axis + 1 :])


def written(column: Iterable[Formula]) -> Vector:
    return tuple(each.extent for each in column)


def _constant(formula: Formula) -> Fraction:
    return dict(formula.terms).get(frozenset(), Fraction())


def _extents(model: Model) -> Vector:
    tasks = [model.tasks[name] for name in model.reachable()]
    shapes = [port.shape for task in tasks for port in task.ports.values()]
    spaces = [task.over for task in tasks if isinstance(task, Repeated)]
    return list(dict.fromkeys(extent for vector in (*shapes, *spaces) for extent in vector))
