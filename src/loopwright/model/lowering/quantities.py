"""Extents as polynomials in C's variables, and the tests that open sizes must pass before they are used.

A size that must be a multiple becomes one. If `W/8` is an extent, `W` is `8 * W_8`, and the loops hold no division.
"""

from __future__ import annotations

from functools import cache
from math import prod

from loopwright.ir.expr import ONE, Expr, Monomial, Poly, Symbol, total
from loopwright.ir.names import Names
from loopwright.ir.rewrite import substituted
from loopwright.model import formula
from loopwright.model.extents import lengths_in, offsets_in
from loopwright.model.formula import STREAM, Atom, Formula
from loopwright.model.language import Extent, Model, Vector
from loopwright.model.sizes import Sizes
from loopwright.targets.expressions import Expressions

text = Expressions()
LARGEST_SIZE, LARGEST_TERM = 1 << 44, 1 << 58
TOO_LARGE = "the sizes are too large"


class Quantities:
    def __init__(self, model: Model, sizes: Sizes, names: Names) -> None:
        self._sizes, self._names = sizes, names
        self.faults: list[str] = []
        """The first is number 1."""
        self.lines: list[str] = []
        self._units: dict[str, Formula] = {}
        self._bounded: dict[Monomial, int] = {}
        self._least: dict[Expr, int] = {}
        self._symbols: dict[Atom, Poly] = {}
        self._whole = cache(self._whole_afresh)
        tasks = [model.tasks[name] for name in model.reachable()]
        # Lengths come first, since they prove the others whole.
        lengths, others = (dict.fromkeys(it for task in tasks for it in of(task)) for of in (lengths_in, offsets_in))
        streams = any(STREAM in sizes.formula(each).names for each in (*lengths, *others))
        self.parameters = {
            name: self._parameter(name)
            for name in sizes.free
            if sizes.formula(name).names and (streams or name != STREAM)
        }
        for extent in (*lengths, *others):
            self._find_unit(extent)
        for extent in lengths:
            self._require_positive(extent)

    def poly(self, extent: Extent) -> Poly:
        return self._whole(self._sizes.formula(extent).given(self._units))

    def polys(self, vector: Vector) -> tuple[Poly, ...]:
        return tuple(map(self.poly, vector))

    def fault(self, message: str) -> int:
        if message not in self.faults:
            self.faults.append(message)
        return self.faults.index(message) + 1

    def refuse(self, test: str, message: str) -> None:
        if (line := f"if ({test}) return {self.fault(message)};") not in self.lines:
            self.lines.append(line)

    def bounded(self, poly: Poly) -> Poly:
        """The same, once it is certain not to overflow."""
        for monomial, c in poly.terms:
            is_safe = not monomial or (len(monomial) == 1 and abs(c) * LARGEST_SIZE <= LARGEST_TERM)
            if not is_safe and abs(c) > self._bounded.get(monomial, 0):
                self._bounded[monomial] = most = max(abs(c), 1 << 10)
                value = f"(double){' * '.join(map(text, monomial))}"
                size = value if self.is_natural(Poly(((monomial, 1),))) else f"__builtin_fabs({value})"
                self.refuse(f"{size} > {LARGEST_TERM // most:.1e}", TOO_LARGE)
        return poly

    def is_natural(self, poly: Poly) -> bool:
        """Whether it is certainly not negative."""
        if any(atom not in self._least for atom in poly.atoms):
            return False
        shifted = substituted(poly, {atom: Poly.of(atom) + self._least[atom] for atom in poly.atoms})
        return all(c > 0 for _, c in shifted.terms)

    def _parameter(self, size: str) -> str:
        name = self._names.fresh("length" if size == STREAM else size)
        self._symbols[size] = self._limited(name)
        return name

    def _limited(self, name: str) -> Poly:
        self.refuse(f"{name} > {LARGEST_SIZE:#x} || {name} < -{LARGEST_SIZE:#x}", TOO_LARGE)
        return Poly.of(Symbol(name, "parameter"))

    def _find_unit(self, extent: Extent) -> None:
        above, below = self._sizes.formula(extent).given(self._units).fraction
        size = next(iter(above.atoms), None)
        if below == formula.ONE or not isinstance(size, str):
            return
        factor = (above / Formula.atom(size)).value
        if factor and (abs(factor) == 1 or below.value):
            unit = f"{size}/{below}"
            self._symbols[unit] = self._quotient(self._symbols[size], self._whole(below), str(extent))
            multiple = {size: below * Formula.atom(unit)}
            self._units = {name: each.given(multiple) for name, each in self._units.items()} | multiple

    def _require_positive(self, extent: Extent) -> None:
        poly = self.poly(extent)
        if not self.is_natural(poly - 1):
            self.refuse(f"{text(poly)} < 1", f"{_shown(extent)} must be at least 1")
            match (poly - poly.constant_term).terms:
                case (((atom,), c),) if c > 0:
                    self._least[atom] = -((poly.constant_term - 1) // c)

    def _whole_afresh(self, value: Formula) -> Poly:
        above, below = value.fraction
        if below != formula.ONE:
            return self._quotient(self._whole(above), self._whole(below), str(value))
        terms = (
            prod((self._atom(atom) for atom, power in monomial for _ in range(power)), start=ONE) * int(c)
            for monomial, c in sorted(value.terms, key=lambda term: sorted(map(str, term[0])))
        )
        return self.bounded(total(terms))

    def _atom(self, atom: Atom) -> Poly:
        if atom not in self._symbols:
            assert not isinstance(atom, str)
            operands = atom.dividend, atom.divisor
            if atom.op == "//":  # whose operands need not be whole
                (above, below), (times, by) = (each.fraction for each in operands)
                operands = above * by, below * times
            dividend, divisor = map(self._whole, operands)
            if atom.op == "/":
                self._symbols[atom] = self._quotient(dividend, divisor, str(atom))
            else:
                a, b = f"({text(dividend)})", self._divisor(divisor, str(atom))
                rest = f"({a} % {b} + {b}) % {b}"
                self._symbols[atom] = self._defined("part", rest if atom.op == "%" else f"({a} - {rest}) / {b}")
        return self._symbols[atom]

    def _quotient(self, dividend: Poly, divisor: Poly, written: str) -> Poly:
        a, b = text(dividend) if dividend.is_atom else f"({text(dividend)})", self._divisor(divisor, written)
        self.refuse(f"{a} % {b}", f"{_shown(written)} must be a whole number")
        return self._defined(f"{a}_by_{b}", f"{a} / {b}", is_limited=dividend.is_atom)

    def _divisor(self, divisor: Poly, written: str) -> str:
        if not divisor.value:
            self.refuse(f"{text(divisor)} == 0", f"{_shown(written)} divides by zero")
        return text(divisor) if divisor.is_atom or divisor.value else f"({text(divisor)})"

    def _defined(self, wanted: str, value: str, is_limited: bool = False) -> Poly:
        name = self._names.fresh(wanted)
        self.lines.append(f"const long {name} = {value};")
        return Poly.of(Symbol(name, "parameter")) if is_limited else self._limited(name)


def _shown(extent: Extent) -> str:
    return "the stream's length" if extent == STREAM else f"`{extent}`"
