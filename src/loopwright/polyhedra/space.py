"""One kernel's isl context: its parameters, what is known of them, and a budget of work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import islpy as isl

from loopwright.ir.context import Context
from loopwright.ir.expr import Const, Expr, Monomial, Op, Poly, Symbol

Variables = Mapping[Symbol, str]


class OverBudget(Exception):
    """isl needed more work than it was allowed."""


class Space:
    def __init__(self) -> None:
        self.isl = isl.Context()
        self.isl.set_on_error(isl.on_error.CONTINUE)
        self.parameters: dict[str, Poly] = {}
        self._names: dict[Monomial, str] = {}
        self._sets: dict[str, isl.Set] = {}
        self._maps: dict[str, isl.Map] = {}
        self.known = self.set("{ : }")
        """What the guard has established about the parameters."""

    @contextmanager
    def budget(self, operations: int) -> Iterator[None]:
        """Raises `OverBudget` if the work inside takes isl more operations than this."""
        self.isl.reset_operations()
        self.isl.set_max_operations(operations)
        try:
            yield
        except isl.Error as error:
            if not self._is_exhausted():
                raise
            raise OverBudget from error
        else:
            if self._is_exhausted():  # A query that isl cut short may have passed for a "no".
                raise OverBudget
        finally:
            self.isl.set_max_operations(0)

    def _is_exhausted(self) -> bool:
        try:
            isl.Set("{ [0] }", context=self.isl)
        except isl.Error:
            return True
        return False

    def set(self, text: str) -> isl.Set:
        if text not in self._sets:
            self._sets[text] = isl.Set(self._with_parameters(text), context=self.isl)
        return self._sets[text]

    def map(self, text: str) -> isl.Map:
        if text not in self._maps:
            self._maps[text] = isl.Map(self._with_parameters(text), context=self.isl)
        return self._maps[text]

    def _with_parameters(self, text: str) -> str:
        return f"[{', '.join(self.parameters)}] -> {text}"

    def domain(self, context: Context, name: str = "") -> isl.Set:
        variables = variables_for(context.counters)
        return self.set(f"{{ {name}[{', '.join(variables.values())}] : {self.constraints(context, variables)} }}")

    def constraints(self, context: Context, variables: Variables) -> str:
        bounds = [
            f"{self.text(each.lower, variables)} <= {variables[each.counter]} <= {self.text(each.upper, variables)}"
            for each in context.loops
        ]
        return " and ".join([*bounds, *(self.test(test, variables) for test in context.tests)]) or "true"

    def test(self, test: Expr, variables: Variables) -> str:
        match test:
            case Const(value):
                return "true" if value else "false"
            case Op("&&" | "||" as op, (left, right)):
                return f"({self.test(left, variables)} {'and' if op == '&&' else 'or'} {self.test(right, variables)})"
            case Op(op, (left, right)):
                return f"{self.text(Poly.of(left) - right, variables)} {'=' if op == '==' else op} 0"
        raise AssertionError(f"{test} is not affine")

    def text(self, poly: Poly, variables: Variables) -> str:
        """As short as may be: isl takes longer to read a relation than to answer most questions about it."""
        return " + ".join([self._term(monomial, c, variables) for monomial, c in poly.terms]) or "0"

    def _term(self, monomial: Monomial, c: int, variables: Variables) -> str:
        if not monomial:
            return str(c)
        factor = self._factor(monomial, variables)
        return factor if c == 1 else f"{c}*{factor}"

    def _factor(self, monomial: Monomial, variables: Variables) -> str:
        match monomial:
            case (Symbol() as counter,) if counter in variables:
                return variables[counter]
            case (Op("floordiv", (dividend, Const(divisor))),):
                return f"floor(({self.text(Poly.of(dividend), variables)})/{divisor})"
            case (Op("min" | "max" as op, args),):
                return f"({op}({', '.join(self.text(Poly.of(arg), variables) for arg in args)}))"
        assert all(atom.invariant for atom in monomial), f"{monomial} is not affine"
        return self.parameter(monomial)

    def parameter(self, monomial: Monomial) -> str:
        """isl's name for a product of symbols, which it treats as one unknown."""
        if monomial not in self._names:
            self._names[monomial] = f"p{len(self._names)}"
            self.parameters[self._names[monomial]] = Poly(((monomial, 1),))
        return self._names[monomial]


def variables_for(counters: Sequence[Symbol], prefix: str = "i") -> dict[Symbol, str]:
    return {counter: f"{prefix}{n}" for n, counter in enumerate(counters)}
