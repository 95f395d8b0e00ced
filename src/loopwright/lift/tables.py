"""A function's own table of constants, which a loop elsewhere cannot name, and so gets a copy of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from math import isfinite

from loopwright.lift.values import number_type
from loopwright.source import syntax as s

LONGEST = 4096
_LARGEST_LITERAL = (1 << 63) - 1


@lru_cache(maxsize=64)
def copy_of_table(variable: s.Variable, owner: s.Definition) -> s.Variable | None:
    """Its spelling defines it. None unless only elements are read, since the copy has another address."""
    initialiser, element = dict(owner.tables).get(variable), variable.type
    if initialiser is None or variable in owner.unseen or not _is_only_subscripted(variable, owner):
        return None
    while element.element:
        element = element.element
    type = number_type(element, variable.span)
    length = (variable.type.size or 0) // type.size
    values = {offset // type.size: _literal(value) for offset, value in _leaves(initialiser, 0)}
    if not 0 < length <= LONGEST or not all(values.values()):
        return None
    listed = ", ".join(values.get(each, "0") for each in range(length))
    definition = f"static const {type.name} lw_table[{length}] = {{{listed}}};"
    return replace(variable, spelling=f"(*__extension__({{ {definition} &lw_table; }}))")


def _leaves(value: s.Expr, base: int) -> Iterator[tuple[int, s.Expr]]:
    if isinstance(value, s.Aggregate):
        yield from (leaf for offset, part in value.parts for leaf in _leaves(part, base + offset))
    else:
        yield base, value


def _literal(value: s.Expr) -> str:
    """Empty if there is none that every dialect reads."""
    match value:
        case s.Constant(value=float(number)) if isfinite(number):
            return f"{number!r}{'f' * (value.type.size == 4)}"
        case s.Constant(value=int(number)) if abs(number) <= _LARGEST_LITERAL:
            return f"{number:d}"
    return ""


def _is_only_subscripted(variable: s.Variable, owner: s.Definition) -> bool:
    addressed = {node.operand for node in owner.nodes if isinstance(node, s.AddressOf)}
    elements = (node for node in owner.nodes if isinstance(node, s.Deref) and node.type.kind != "array")
    read = {_array_of(each) for each in elements if each not in addressed}
    return all(node in read for node in owner.nodes if isinstance(node, s.Name) and node.variable == variable)


def _array_of(place: s.Expr) -> s.Expr:
    match place:
        case s.Deref(pointer=inner) | s.Convert(operand=inner) | s.Binary(op="+", left=inner):
            return _array_of(inner)
    return place
