"""Parentheses for new code that takes the place of an operand."""

from __future__ import annotations

import re

from loopwright.source.tokens import code_only
from loopwright.source.written.tree import Node

_LEVELS = (
    *(",", "= *= /= %= += -= <<= >>= &= ^= |=", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<=>"),
    *("<< >>", "+ -", "* / %", ".* ->*"),
)
_BINDING = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_PREFIX, _POSTFIX = len(_LEVELS), len(_LEVELS) + 1
_TOKEN = re.compile(
    r"\.?\d(?:[eEpP][-+]|[\w.])*|[\w$]+|<=>|->\*?|\+\+|--|::|(?:<<|>>|[-+*/%&^|=!<>])=|<<|>>|&&|\|\||\S"
)


def operand(code: str, of: str) -> str:
    """`code`, fit to stand on the right of a binary operator."""
    return f"({code})" if binding(code) <= _BINDING[of] else code


def fitted(code: str, place: Node, is_anywhere: bool = False) -> str:
    """`code`, fit to stand where `place` does, or with `is_anywhere` where any operand may."""
    if is_anywhere:
        return operand(code, ".*") if binding(code) != _PREFIX else f"({code})"
    return f"({code})" if binding(code) < _needed(place) or _is_exposed(code, place) else code


def _is_exposed(code: str, place: Node) -> bool:
    """A macro's argument ends at a comma, whatever the macro puts around it."""
    return bool(place.argument_of) and binding(code) == 0


def _needed(place: Node) -> int:
    parent = place.parent
    if parent is None or parent.kind in ("ParenExpr", "ExprStmt", "ReturnStmt", "IfStmt", "SwitchStmt"):
        return 0
    is_first = parent.children[0] is place
    if parent.kind in ("BinaryOperator", "CompoundAssignOperator"):
        level = _BINDING[parent.operator]
        return level + (is_first if level == 1 else not is_first)
    if parent.kind == "ConditionalOperator":
        return _BINDING["||"] if is_first else _BINDING["?"]
    if parent.kind == "ArraySubscriptExpr":
        return _POSTFIX if is_first else 0
    if (
        parent.kind in ("MemberExpr", "CXXOperatorCallExpr")
        or place.role == "callee"
        or parent.operator.startswith("x")
    ):
        return _POSTFIX
    is_unary = parent.kind in ("UnaryOperator", "CStyleCastExpr", "UnaryExprOrTypeTraitExpr", "CXXDeleteExpr")
    return _PREFIX if is_unary else 1


def binding(code: str) -> int:
    """The level of its loosest operator outside brackets. Where that is unclear, the answer is too low."""
    if code.lstrip().startswith("{"):
        return _POSTFIX
    blanked = code_only(re.sub(r"""["'](?:\\.|[^"'\\])*["']""", "0", code).encode()).decode()
    level, depth, follows_operand = _POSTFIX, 0, False
    for at, token in enumerate(_TOKEN.findall(blanked)):
        if token in "([{" or token in ")]}":
            depth += 1 if token in "([{" else -1
            follows_operand = True
        elif depth == 0:
            is_word = token[0].isalnum() or token[0] in "_$" or token[1:2].isdigit()
            if follows_operand and token in _BINDING:
                level = min(level, _BINDING[token])
            elif (at == 0 and not is_word and token != "::") or (is_word and follows_operand):  # the second, a cast
                level = min(level, _PREFIX)
            follows_operand = is_word or (follows_operand and token in ("++", "--"))
    return level
