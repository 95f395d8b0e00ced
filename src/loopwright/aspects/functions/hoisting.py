"""Whether part of a statement may be evaluated just before that statement."""

from __future__ import annotations

from loopwright.aspects.program.placing import with_pragmas
from loopwright.aspects.rewriting.effects import ANYWHERE, Effects, effects_of
from loopwright.aspects.rewriting.sites import Site, within
from loopwright.aspects.rewriting.uses import UNEVALUATED, is_store
from loopwright.source.written.tree import CALLS, Node

_HOLDERS = frozenset({"ExprStmt", "DeclStmt", "ReturnStmt", "IfStmt", "SwitchStmt", "ForStmt", "VarDecl"})
_ONLY_LOOKING = frozenset(
    f"__builtin_{name}" for name in ("constant_p", "object_size", "dynamic_object_size", "classify_type", "assume")
)
"""These do not evaluate their arguments."""


def check_hoistable(part: Site, what: str) -> Node:
    """Returns the statement."""
    node, others = part.node, []
    while node.parent and node.parent.kind != "CompoundStmt":
        parent = node.parent
        if reason := _obstacle(node, parent):
            raise part.refusal(f"{what} {reason}, so it cannot move ahead of its statement")
        others += _unsequenced_or_earlier(node, parent)
        node = parent
    if node.parent is None:
        raise part.refusal(f"{what} is outside any function")
    if with_pragmas(part.file, node) is not node:
        raise part.refusal(f"{what} is in a statement that a pragma governs, so it cannot move ahead of it")
    for name in within(part.node):
        if name.kind == "DeclRefExpr" and name.local and node.start <= name.local.start < node.end:
            raise part.refusal(f"{what} uses `{name.name}`, which the same statement declares")
    own, rest = effects_of([part]), _effects_besides(part, others)
    may_end_program = ANYWHERE in rest.writes
    if touch := own.conflict(rest) or (own.may_trap if may_end_program else None):
        cause = f"the order of {what} and the rest of its statement matters"
        raise part.refusal(f"{cause}: {touch.site.place} {touch.what}")
    return node


def _obstacle(node: Node, parent: Node) -> str:
    is_first = parent.children[0] is node
    if node.argument_of or not node.is_exact:
        return f"is inside the macro `{node.argument_of or node.macro}`"
    if not is_first and (parent.operator in ("&&", "||") or parent.kind == "ConditionalOperator"):
        return "runs only under a condition"
    is_in_type = parent.kind.endswith(("CastExpr", "CompoundLiteralExpr")) and parent.children[-1] is not node
    if parent.kind in (*UNEVALUATED, "Expr") or is_in_type or (parent.kind in CALLS and parent.name in _ONLY_LOOKING):
        return "is not always evaluated"
    if parent.kind == "VarDecl" and (node.role != "init" or parent.facts.storage == "static"):
        return "is in a type, or in the initialiser of a static variable"
    if parent.kind in ("WhileStmt", "DoStmt") or (parent.kind == "ForStmt" and node.role != "init"):
        return "runs on each turn of a loop"
    if parent.kind == "LambdaExpr" or not (parent.is_expression or parent.kind in _HOLDERS):
        return "is in no ordinary statement"
    return ""


def _unsequenced_or_earlier(node: Node, parent: Node) -> list[Node]:
    at = parent.children.index(node)
    is_ordered = parent.is_statement or parent.operator in ("&&", "||", ",") or parent.kind == "ConditionalOperator"
    return parent.children[:at] + ([] if is_ordered else parent.children[at + 1 :])


def _effects_besides(part: Site, others: list[Node]) -> Effects:
    """The store of an assignment that takes the part's value comes afterwards in any case."""
    effects = effects_of(part.at(each) for each in others)
    targets = [each for each in others if each.parent and each.parent.children[0] is each and _assigns(each.parent)]
    for place, touch in list(effects.writes.items()):
        is_target = (
            any(each.start <= touch.site.node.start < each.end for each in targets) and touch.site.file is part.file
        )
        if is_target and not any(is_store(it) or it.kind in CALLS for each in others for it in within(each)):
            del effects.writes[place]
    return effects


def _assigns(node: Node) -> bool:
    return node.operator == "=" or node.kind == "CompoundAssignOperator"
