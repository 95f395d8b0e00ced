"""Arithmetic on sizes, in a normal form: `4*H/9` equals `H/9*4`.

`/` is exact, so a formula may have a value that is not whole. `//` and `%` round down.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm, prod

from loopwright.model.language import Extent

STREAM = "*"
"""The name of the stream's length."""
LONGEST, LARGEST, MOST_TERMS = 200, 1 << 62, 256
_STREAM_OPERAND = re.compile(r"(^|[-+*/%(])\s*\*(?=\s*($|[-+*/%)]))")
_NAME = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)


class FormulaError(ValueError):
    """Says what is wrong, but not where."""


@dataclass(frozen=True)
class Division:
    """One that the normal form cannot spell out."""

    op: str
    dividend: Formula
    divisor: Formula

    def __str__(self) -> str:
        return f"({self.dividend.as_operand}{self.op}{self.divisor.as_operand})"


Atom = str | Division
Monomial = frozenset[tuple[Atom, int]]
"""Atoms with their powers, which may be negative."""


@dataclass(frozen=True)
class Formula:
    terms: frozenset[tuple[Monomial, Fraction]] = frozenset()

    @staticmethod
    def of(value: Formula | Extent | Fraction) -> Formula:
        if isinstance(value, Formula):
            return value
        return _parsed(value) if isinstance(value, str) else _sum([(frozenset(), Fraction(value))])

    @staticmethod
    def atom(atom: Atom) -> Formula:
        return _sum([(frozenset([(atom, 1)]), Fraction(1))])

    def __add__(self, other: Formula | int) -> Formula:
        return _sum([*self.terms, *Formula.of(other).terms])

    def __sub__(self, other: Formula | int) -> Formula:
        return self + -Formula.of(other)

    def __neg__(self) -> Formula:
        return Formula(frozenset((monomial, -c) for monomial, c in self.terms))

    def __mul__(self, other: Formula | int) -> Formula:
        theirs = Formula.of(other).terms
        if len(self.terms) * len(theirs) > MOST_TERMS**2:
            raise FormulaError(f"it has more than {MOST_TERMS} terms")
        return _sum((_product(left, right), a * b) for left, a in self.terms for right, b in theirs)

    def __truediv__(self, other: Formula | int) -> Formula:
        return self.divided("/", Formula.of(other))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def divided(self, op: str, divisor: Formula) -> Formula:
        if not divisor:
            raise FormulaError("it divides by zero")
        if op == "/" and len(divisor.terms) == 1:
            ((monomial, c),) = divisor.terms
            return self * _sum([(frozenset((atom, -power) for atom, power in monomial), 1 / c)])
        if (left := self.number) is not None and (right := divisor.number) is not None:
            return Formula.of(left // right if op == "//" else left % right)
        return Formula.atom(Division(op, self, divisor))

    @cached_property
    def number(self) -> Fraction | None:
        return None if any(monomial for monomial, _ in self.terms) else sum((c for _, c in self.terms), Fraction())

    @property
    def value(self) -> int | None:
        """The whole number that it is, if it is one."""
        return int(self.number) if self.number is not None and self.number.denominator == 1 else None

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset(atom for monomial, _ in self.terms for atom, _ in monomial)

    @cached_property
    def names(self) -> frozenset[str]:
        inside = ({it} if isinstance(it, str) else it.dividend.names | it.divisor.names for it in self.atoms)
        return frozenset().union(*inside)

    def given(self, values: Mapping[str, Formula | int]) -> Formula:
        """With these names replaced."""
        if not any(name in values for name in self.names):
            return self

        def replaced(atom: Atom) -> Formula:
            if isinstance(atom, Division):
                return atom.dividend.given(values).divided(atom.op, atom.divisor.given(values))
            return Formula.of(values[atom]) if atom in values else Formula.atom(atom)

        total = ZERO
        for monomial, c in self.terms:
            above = product(replaced(atom) for atom, power in monomial for _ in range(power))
            below = product(replaced(atom) for atom, power in monomial for _ in range(-power))
            total += Formula.of(c) * above / below
        return total

    @cached_property
    def fraction(self) -> tuple[Formula, Formula]:
        """A numerator and a denominator, with whole coefficients and no negative powers."""
        lowest = {it: min(dict(monomial).get(it, 0) for monomial, _ in self.terms) for it in self.atoms}
        powers = frozenset((atom, -power) for atom, power in lowest.items() if power < 0)
        below = _sum([(powers, Fraction(lcm(*(c.denominator for _, c in self.terms))))])
        return self * below, below

    @property
    def extent(self) -> Extent:
        """As a model holds it."""
        return str(self) if self.value is None else self.value

    @property
    def as_operand(self) -> str:
        return text if re.fullmatch(r"\w+", text := str(self)) else f"({text})"

    def __str__(self) -> str:
        above, below = self.fraction
        if below != ONE:
            return f"{above.as_operand if len(above.terms) > 1 else above}/{below.as_operand}"
        words = []
        for monomial, c in self.terms:
            atoms = sorted(str(atom) for atom, power in monomial for _ in range(power))
            factors = ["(*)" if it == STREAM and self != Formula.atom(it) else it for it in atoms]
            words.append((c < 0, not factors, "*".join([str(abs(c))] * (abs(c) != 1 or not factors) + factors)))
        text = "".join(f" {'-' if is_negative else '+'} {word}" for is_negative, _, word in sorted(words))
        return text[3:] if text.startswith(" +") else f"-{text[3:]}" if text else "0"


def product(factors: Iterable[Formula]) -> Formula:
    return prod(factors, start=ONE)


def _sum(terms: Iterable[tuple[Monomial, Fraction]]) -> Formula:
    merged: dict[Monomial, Fraction] = {}
    for monomial, c in terms:
        merged[monomial] = merged[monomial] + c if monomial in merged else c
    return Formula(frozenset(term for term in merged.items() if term[1]))


def _product(left: Monomial, right: Monomial) -> Monomial:
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return frozenset(each for each in powers.items() if each[1])


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Formula:
    if len(text) > LONGEST:
        raise FormulaError(f"it is longer than {LONGEST} characters")
    # The prefix lets a size be called `lambda` or `in`.
    plain = _STREAM_OPERAND.sub(r"\1 _", _NAME.sub(r"_\g<0>", text.strip()))
    try:
        if not re.fullmatch(r"[-+*/%()\w \t]+", plain, re.ASCII):
            raise SyntaxError
        return _read(ast.parse(plain.strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise FormulaError("it is not whole numbers and sizes with + - * / // % and brackets") from None


def _read(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(int(value)):
            if value > LARGEST:
                raise FormulaError(f"{value} is too large")
            return Formula.of(value)
        case ast.Name(name):
            return Formula.atom(name[1:] or STREAM)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
            return -_read(operand) if isinstance(op, ast.USub) else _read(operand)
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            return _read(left) + (_read(right) if isinstance(op, ast.Add) else -_read(right))
        case ast.BinOp(left, ast.Mult(), right):
            if len((made := _read(left) * _read(right)).terms) > MOST_TERMS:
                raise FormulaError(f"it has more than {MOST_TERMS} terms")
            return made
        case ast.BinOp(left, ast.Div() | ast.FloorDiv() | ast.Mod() as op, right):
            return _read(left).divided({ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}[type(op)], _read(right))
    raise SyntaxError


ZERO, ONE = Formula(), Formula.of(1)
