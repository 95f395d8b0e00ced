"""The condition of a loop, such as `sqrt(residual) > tolerance && !failed`.

All its arithmetic is in doubles. The text is parsed and printed again, so none of it becomes code.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from typing import NamedTuple

from loopwright.errors import InputError

LONGEST = 200
_TOKEN = re.compile(
    r"(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|(?P<name>[A-Za-z_]\w*)|&&|\|\||[<>=!]=|[-+*/()<>!]|(?P<other>\S)",
    re.ASCII,
)
# `~` binds as tightly as C's `!`, so that `!a < b` is refused, and is not read in a way that C would not read it.
_IN_PYTHON = {"&&": "and", "||": "or", "!": "~", "and": "and", "or": "or", "not": "not"}
_ARITHMETIC: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_COMPARISONS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_FUNCTIONS = {"_abs": "__builtin_fabs", "_sqrt": "__builtin_sqrt"}
_MEANINGS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": lambda *operands: operands[0] - operands[1] if operands[1:] else -operands[0],
    "*": operator.mul,
    "/": lambda a, b: a / b if b else a * math.copysign(math.inf, b),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": operator.and_,
    "||": operator.or_,
    "!": operator.not_,
    "__builtin_fabs": abs,
    "__builtin_sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
}


class Operation(NamedTuple):
    op: str
    """As C spells it."""
    operands: tuple[Term, ...]


Term = float | str | Operation


@dataclass(frozen=True)
class Condition:
    term: Term
    names: frozenset[str]
    """Scalar ports of the repeated task, or sizes."""

    def in_c(self, spell: Callable[[str], str]) -> str:
        """`spell` gives the C for the value of a name."""
        return _in_c(self.term, spell)

    def holds(self, values: Mapping[str, float]) -> bool:
        return bool(_value(self.term, values))


@lru_cache(maxsize=256)
def parse_condition(text: str) -> Condition:
    """Raises an `InputError` that says what is wrong, but not where."""
    if len(text) > LONGEST:
        raise InputError(f"the condition is longer than {LONGEST} characters")
    try:
        tree = ast.parse(" ".join(map(_in_python, _TOKEN.finditer(text))), mode="eval").body
        term = _truth(tree)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(
            f"the condition `{' '.join(text.split())}` is not comparisons of names and numbers, "
            "with + - * / abs sqrt, and, or, not and brackets"
        ) from None
    return Condition(term, _names(term))


def _in_python(token: re.Match[str]) -> str:
    if token["other"] or (token["number"] and math.isinf(float(token[0]))):
        raise SyntaxError
    if token["number"]:
        return repr(float(token[0]))
    # The prefix lets a port be called `in`.
    return _IN_PYTHON.get(token[0], f"_{token[0]}" if token["name"] else token[0])


def _truth(node: ast.expr) -> Term:
    match node:
        case ast.BoolOp(op, operands):
            return _joined("&&" if isinstance(op, ast.And) else "||", [_truth(each) for each in operands])
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            return Operation("!", (_truth(operand),))
        case ast.Compare(first, ops, rest):
            pairs = pairwise(map(_number, [first, *rest]))
            return _joined("&&", [Operation(_COMPARISONS[type(op)], it) for op, it in zip(ops, pairs, strict=True)])
    return Operation("!=", (_number(node), 0.0))


def _joined(op: str, terms: list[Term]) -> Term:
    return reduce(lambda left, right: Operation(op, (left, right)), terms)


def _number(node: ast.expr) -> Term:
    match node:
        case ast.Constant(float(value)):
            return value
        case ast.Name(name):
            return name[1:]
        case ast.UnaryOp(ast.UAdd(), operand):
            return _number(operand)
        case ast.UnaryOp(ast.USub(), operand):
            return Operation("-", (_number(operand),))
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            return Operation(_ARITHMETIC[type(op)], (_number(left), _number(right)))
        case ast.Call(ast.Name(name), [operand], []) if name in _FUNCTIONS:
            return Operation(_FUNCTIONS[name], (_number(operand),))
    raise SyntaxError


def _names(term: Term) -> frozenset[str]:
    if isinstance(term, Operation):
        return frozenset().union(*map(_names, term.operands))
    return frozenset([term] if isinstance(term, str) else [])


def _in_c(term: Term, spell: Callable[[str], str]) -> str:
    if not isinstance(term, Operation):
        return f"(double)({spell(term)})" if isinstance(term, str) else repr(term)
    operands = [_in_c(each, spell) for each in term.operands]
    if term.op in _FUNCTIONS.values():
        return f"{term.op}({operands[0]})"
    return f"({operands[0]} {term.op} {operands[1]})" if operands[1:] else f"({term.op}{operands[0]})"


def _value(term: Term, values: Mapping[str, float]) -> float:
    if isinstance(term, Operation):
        return _MEANINGS[term.op](*(_value(each, values) for each in term.operands))
    return float(values[term]) if isinstance(term, str) else term
