"""Shows that text means the same in its new place, by comparing what Clang makes of it there and here.

That finds a name that is captured, and a macro with another definition.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import zip_longest

from loopwright.aspects.rewriting.sites import Site, definition, within
from loopwright.aspects.rewriting.texts import canonical, type_of
from loopwright.aspects.rewriting.uses import is_automatic
from loopwright.source.written.tree import CALLS, FUNCTIONS, LOOPS, Node

_OWN = frozenset({"=", "*", ""})
"""The operators that an action may add to the code that it moves."""
_OTHERS = LOOPS | {"VarDecl", "IfStmt", "SwitchStmt", "BreakStmt", "ContinueStmt"}
"""What is compared besides expressions."""


def check_same_meaning(
    old: Site, before: Iterable[Node], new_text: bytes, after: Iterable[Node], added: Container[str] = ()
) -> None:
    """`added` are names that the action brought."""
    for one, other in zip_longest(_telling(before, ()), _telling(after, added)):
        if one and other and (_sense(one) == _sense(other) or _tell_their_place(old.at(one), new_text, other)):
            continue
        culprit = old.at(one) if one else old
        what = f"`{one.macro or one.name or culprit.code}`" if one else "a macro"
        raise culprit.refusal(f"{what} would mean something else in the new place")


def check_no_own_state(function: Site) -> None:
    """For a body that moves to another source, which has its own copy of each static variable of a header."""
    entered = [function]
    for each in entered:
        for node in each.node.descendants():
            if node.kind != "DeclRefExpr" or node.facts.is_external:
                continue
            if node.facts.kind in FUNCTIONS and (callee := definition(each.program, node)) and callee not in entered:
                entered.append(callee)
            is_static = node.facts.kind == "VarDecl" and not (node.local and is_automatic(node.local))
            if is_static and not type_of(node).const and (each != function or not node.local):
                raise each.file.refusal(node, f"`{node.name}` would mean something else in another source")


def _telling(tops: Iterable[Node], added: Container[str]) -> list[Node]:
    nodes = (node for top in tops for node in within(top) if node.name not in added)
    return [node for node in nodes if _tells(node)]


def _tells(node: Node) -> bool:
    if node.kind == "CStyleCastExpr" and type_of(node).is_void:
        return False
    if node.kind in ("BinaryOperator", "UnaryOperator"):
        return node.operator not in _OWN or (node.kind, node.operator) == ("BinaryOperator", "*")
    return node.kind in _OTHERS or (node.is_expression and node.kind not in ("ParenExpr", "Expr"))


def _sense(node: Node) -> tuple[object, ...]:
    if node.kind == "StringLiteral":
        return (node.string,)
    if node.facts.kind == "EnumConstantDecl":
        return node.name, node.value
    if node.kind == "DeclRefExpr":
        return (node.name,) if node.local else (node.facts.identity, canonical(node.type))
    is_constant = node.kind.endswith("Literal") or node.kind == "UnaryExprOrTypeTraitExpr"
    last = node.type.plain if node.type else None
    while last and last.inner:
        last = last.inner.plain
    spelled = "" if last and "@F@" in last.identity else canonical(last)  # a local type's identity tells its place
    return node.kind, node.operator, node.name, spelled, node.value if is_constant else None


def _tell_their_place(old: Site, new_text: bytes, other: Node) -> bool:
    """`__LINE__`, `__FILE__`, `__func__` and the message of an `assert` may differ."""
    one = old.node
    if one.kind == other.kind == "StringLiteral":
        call, function = one.enclosing(CALLS), one.enclosing(FUNCTIONS)
        is_own_name = function is not None and one.string == f'"{function.name}"'
        is_message = call is not None and call.name.startswith("__assert")
        return is_own_name or is_message or old.code.startswith("__") or old.file.path.name in one.string

    def is_its_line(text: bytes, node: Node) -> bool:
        lines = range(text.count(b"\n", 0, node.start) + 1, text.count(b"\n", 0, node.end) + 2)
        return node.kind == "IntegerLiteral" and node.value in lines

    return is_its_line(old.file.text, one) and is_its_line(new_text, other)
