"""Code that the compiler evaluates, where nothing that runs can be added."""

from __future__ import annotations

from loopwright.aspects.rewriting.sites import Site
from loopwright.aspects.rewriting.uses import UNEVALUATED
from loopwright.source.written.tree import FUNCTIONS, Node, Stretch

_CONSTANT_HOLDERS = frozenset({"CaseStmt", "StaticAssertDecl", "EnumConstantDecl"})


def is_constexpr(function: Site) -> bool:
    name = function.node.name_span or function.node
    words = {token.text for token in function.tokens(Stretch(function.node.start, name.start))}
    return not words.isdisjoint((b"constexpr", b"consteval"))


def never_runs(site: Site) -> bool:
    """Whether it is part of a type, a prototype, a `sizeof`, or an expression that must be a constant."""
    node = site.node
    function = node if node.kind in FUNCTIONS else node.enclosing(FUNCTIONS)
    if function and not function.child("body") and all(each.kind != "CXXTryStmt" for each in function.children):
        return True
    while node.is_expression and (parent := node.parent):
        is_cast_type = parent.kind.endswith("CastExpr") and parent.children[-1] is not node
        if is_cast_type or parent.kind in UNEVALUATED or _must_be_constant(site, node, parent):
            return True
        node = parent
    return False


def _must_be_constant(site: Site, part: Node, holder: Node) -> bool:
    if holder.kind == "IfStmt" and part.role == "cond":
        return any(token.text == b"constexpr" for token in site.tokens(Stretch(holder.start, part.start))[:2])
    if holder.kind in _CONSTANT_HOLDERS or not holder.is_declaration:
        return holder.kind in _CONSTANT_HOLDERS
    if part.role != "init":
        return part.value is not None
    if not (site.is_cxx and holder.kind == "VarDecl" and holder.parent and holder.type):
        return False
    is_known = holder.type.plain.const and holder.type.is_integer and part.value is not None
    return is_known or any(it.text == b"constexpr" for it in site.tokens(Stretch(holder.parent.start, part.start)))
