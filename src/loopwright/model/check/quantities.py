"""Arithmetic on whole numbers and formulas alike. Numbers stay plain `int`s, which are many times faster."""

from collections.abc import Collection
from fractions import Fraction
from functools import lru_cache

from loopwright.model.formula import ONE, Atom, Formula, Monomial

Quantity = int | Formula
Facts = Collection[Formula]
"""Extents, which the generated code tests to be whole."""


def quantity(formula: Formula) -> Quantity:
    return formula if formula.value is None else formula.value


@lru_cache(maxsize=4096)
def plus(a: Quantity, b: Quantity) -> Quantity:
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    return quantity(Formula.of(a) + b) if a and b else a or b


@lru_cache(maxsize=4096)
def times(a: Quantity, b: Quantity) -> Quantity:
    if isinstance(a, int):
        return a * b if isinstance(b, int) else 0 if a == 0 else b if a == 1 else quantity(b * a)
    return times(b, a) if isinstance(b, int) else quantity(a * b)


def minus(a: Quantity, b: Quantity) -> Quantity:
    return 0 if a == b else plus(a, times(-1, b))


def looks_negative(a: Quantity) -> bool:
    """True of exactly one of `a` and `-a`, unless they are zero."""
    return (a if isinstance(a, int) else _leading(a)[1]) < 0


def wrapped(a: Quantity, modulus: Quantity) -> Quantity:
    """`a` less a whole number of moduli, and the same for all that differ by such a number."""
    if a == 0 or not modulus:
        return a
    if isinstance(a, int) and isinstance(modulus, int):
        return a % modulus
    monomial, c = _leading(Formula.of(modulus))
    return minus(a, times(dict(Formula.of(a).terms).get(monomial, 0) // c, modulus))


def is_multiple(a: Quantity, b: Quantity, facts: Facts) -> bool:
    """Whether that is known for all values of the sizes."""
    if wrapped(a, b) == 0:
        return True
    return len(Formula.of(b).terms) == 1 and _is_whole(quantity(Formula.of(a) / b), facts)


def _is_whole(a: Quantity, facts: Facts) -> bool:
    if isinstance(a, int) or a in facts or _is_plainly_whole(a, facts):
        return True
    if any(_is_plainly_whole(a - it, facts) or _is_plainly_whole(a + it, facts) for it in facts):
        return True
    divisors = [ONE, *(it for it in facts if len(it.terms) == 1)]
    return all(any(_is_plainly_whole(Formula(frozenset([term])) / it, facts) for it in divisors) for term in a.terms)


def _is_plainly_whole(a: Formula, facts: Facts) -> bool:
    return all(
        c.denominator == 1 and all(power > 0 and _is_whole_atom(atom, facts) for atom, power in monomial)
        for monomial, c in a.terms
    )


def _is_whole_atom(atom: Atom, facts: Facts) -> bool:
    return isinstance(atom, str) or atom.op == "//" or Formula.atom(atom) in facts


@lru_cache(maxsize=4096)
def _leading(a: Formula) -> tuple[Monomial, Fraction]:
    return max(a.terms, key=lambda term: sorted((str(atom), power) for atom, power in term[0]))
