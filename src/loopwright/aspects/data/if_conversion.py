"""Turns a branch around assignments into selections.

    if (x > top) top = x; else n++;   ->   const int taken = x > top;  top = taken ? x : top;  n = taken ? n : n + 1;

Values stay inside `?:`, so arithmetic that the original skipped cannot overflow. They must be safe to compute
all the same, or the compiler would have to bring the branch back.
"""

from __future__ import annotations

from typing import NamedTuple

from loopwright.aspects.program.statements import replace_statement
from loopwright.aspects.rewriting.effects import Effects, effects_of, is_pure_maths, may_trap
from loopwright.aspects.rewriting.names import fresh
from loopwright.aspects.rewriting.regions import constructs_around
from loopwright.aspects.rewriting.sites import Site, callee_of, within
from loopwright.aspects.rewriting.texts import block, canonical, is_scalar, is_volatile, operand, type_of, unqualified
from loopwright.aspects.rewriting.uses import address_parts, is_private, use_of, whole_of
from loopwright.source.written.tree import CALLS, Node

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "!")


class _Assignment(NamedTuple):
    node: Node
    target: Site
    value: str


def convert(branch: Site, may_store: bool) -> None:
    node = branch.node
    branch.file.check_editable(node)
    test = node.child("cond")
    if test is None or node.child("init") or branch.tokens()[1].text != b"(":
        raise branch.refusal("this `if` declares a variable, or is decided when it is compiled")
    if any(token.is_directive for token in branch.tokens()):
        raise branch.refusal("this `if` holds a directive")
    then, otherwise = (_assignments(branch, node.child(role)) for role in ("then", "else"))
    _check_speculation(branch, test, then, otherwise, may_store)
    taken = fresh(branch.program, "taken")
    if [_text(each.target) for each in then] == [_text(each.target) for each in otherwise]:
        choices = [(one.target, one.value, other.value) for one, other in zip(then, otherwise, strict=True)]
    else:
        choices = [(each.target, each.value, each.target.code) for each in then]
        choices += [(each.target, each.target.code, each.value) for each in otherwise]
    condition = branch.at(test)
    truth = condition.code if test.operator in _COMPARISONS else f"{operand(condition)} ? 1 : 0"
    selections = [f"{target.code} = {taken} ? {yes} : {no};" for target, yes, no in choices]
    replace_statement(branch.file, node, block([f"const int {taken} = {truth};", *selections]))


def _text(site: Site) -> bytes:
    return b" ".join(token.text for token in site.tokens(site.node.bare))


def _assignments(branch: Site, body: Node | None) -> list[_Assignment]:
    found = []
    for statement in (each for each in (body.children if body else ()) if each.kind not in ("Comment", "NullStmt")):
        node = statement.children[0].bare if statement.kind == "ExprStmt" else statement
        is_step = node.operator in ("x++", "++x", "x--", "--x")
        if not (is_step or node.operator == "=" or node.kind == "CompoundAssignOperator"):
            hint = "; convert it first" if node.kind == "IfStmt" else ""
            if node.kind == "CompoundStmt" and not any(each.kind == "DeclStmt" for each in node.children):
                found += _assignments(branch, node)
                continue
            raise branch.file.refusal(statement, f"only assignments can become selections, and this is none{hint}")
        for each in node, *node.children:
            branch.file.check_editable(each)
        target, type_ = branch.at(node.children[0]), unqualified(type_of(node.children[0]))
        if not is_scalar(type_) or is_volatile(type_of(target.node)):
            raise target.refusal(f"`{target.code}` is volatile, or is neither a number nor a pointer")
        right = "1" if is_step else operand(branch.at(node.children[1]))
        operator = node.operator.strip("x")[0] if is_step else node.operator.removesuffix("=")
        value = f"({operand(target)} {operator} {right})" if operator else right
        # The two arms would otherwise meet in a common type, which may hold neither exactly.
        is_same = all(canonical(each.type) == canonical(type_) for each in node.children) and (type_.size or 0) >= 4
        found.append(_Assignment(node, target, value if is_same or type_.is_pointer else f"({type_.spelling}){value}"))
    return found


def _check_speculation(
    branch: Site, test: Node, then: list[_Assignment], otherwise: list[_Assignment], may_store: bool
) -> None:
    every = then + otherwise
    changes = effects_of([branch.at(test), *(branch.at(each.node) for each in every)])
    in_both = _accessed(branch, [each.node for each in then]) & _accessed(branch, [each.node for each in otherwise])
    known = _accessed(branch, [test]) | in_both
    stored = {_text(each.target) for each in then} & {_text(each.target) for each in otherwise}
    for each in every:
        parts = [*address_parts(each.target.node), *each.node.children[1:]]
        if touch := effects_of(map(branch.at, parts)).first_write:
            raise touch.site.refusal(f"this {touch.what}, which must not happen when the branch is not taken")
        for node in within(each.node):
            if danger := _danger(
                branch.at(node), known, changes, len(every) > 1 or bool(effects_of([branch.at(test)]).writes)
            ):
                raise branch.file.refusal(node, f"`{branch.at(node).code}` {danger} when the branch is not taken")
        if not (may_store or _is_private(each.target) or _text(each.target) in stored):
            cause = f"`{each.target.code}` would be stored even when the branch is not taken"
            raise each.target.refusal(f"{cause}; if it is writable and no other thread uses it, say ifConvert(true)")


def _is_private(target: Site) -> bool:
    """A local from outside a parallel construct may be shared by its threads."""
    lvalue = target.node
    while whole := whole_of(lvalue):
        lvalue = whole
    variable = lvalue.local if lvalue.kind == "DeclRefExpr" else None
    if variable is None or any(variable.start < each.start for each in constructs_around(target)):
        return False
    return is_private(variable)


def _is_access(node: Node) -> bool:
    """Whether it uses memory that need not exist."""
    is_pointed = (node.kind, node.operator) == ("UnaryOperator", "*") or (
        node.kind == "MemberExpr" and not whole_of(node)
    )
    is_element = node.kind == "ArraySubscriptExpr" or (node.kind in CALLS and node.name == "operator[]")
    return (is_element or is_pointed) and use_of(node) not in ("none", "address")


def _accessed(branch: Site, tops: list[Node]) -> set[bytes]:
    """What is certainly used whenever these are evaluated."""
    found, pending = set(), list(tops)
    while pending:
        node = pending.pop()
        found |= {_text(branch.at(node))} if _is_access(node) and node.is_exact else set()
        is_lazy = node.operator in ("&&", "||") or node.kind == "ConditionalOperator"
        pending += node.children[:1] if is_lazy else node.children
    return found


def _danger(site: Site, known: set[bytes], changes: Effects, has_order: bool) -> str:
    node = site.node
    if _is_access(node):
        moves = has_order and effects_of(map(site.at, address_parts(node))).conflict(Effects(writes=changes.writes))
        return "may be out of bounds, or reached through a null pointer," if moves or _text(site) not in known else ""
    if node.kind in CALLS:
        callee = callee_of(node)
        return "" if callee and is_pure_maths(callee) else "would be called"
    return "may trap" if may_trap(node) else ""
