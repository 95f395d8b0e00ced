"""Where a value goes: into a variable, a parameter, a result or a cast."""

from __future__ import annotations

from loopwright.aspects.rewriting.sites import callee_of
from loopwright.aspects.rewriting.texts import decayed, result_of, type_of
from loopwright.source.written.tree import CALLS, FUNCTIONS, Node
from loopwright.source.written.types import Type


def signature_of(call: Node) -> Type | None:
    callee = call.child("callee") or call
    named = callee.bare.facts.type if callee.bare.facts.kind in FUNCTIONS else callee.type
    named = named.plain.inner if named and named.is_pointer else named
    return named.plain if named and named.plain.kind.startswith("Function") else None


def destination(value: Node) -> Type | None:
    """The type that it is converted to there. None if it is an operand, or one of a function's variable arguments."""
    parent = value.parent
    if parent is None:
        return None
    if parent.kind in ("VarDecl", "FieldDecl", "ParmVarDecl"):
        return type_of(parent) if value.role == "init" else None
    if parent.kind == "ReturnStmt":
        function = parent.enclosing({*FUNCTIONS, "LambdaExpr"})
        return result_of(function) if function and function.kind in FUNCTIONS else None
    if (parent.operator == "=" or parent.kind.endswith("CastExpr")) and parent.children[-1] is value:
        return type_of(parent)
    if parent.kind in (*CALLS, "CXXConstructExpr") and value.role != "callee" and (signature := signature_of(parent)):
        arguments = [each for each in parent.children if each.role != "callee"]
        at = arguments.index(value) - (len(arguments) - len(signature.parameters)) * (
            parent.kind == "CXXOperatorCallExpr"
        )
        return decayed(signature.parameters[at]) if 0 <= at < len(signature.parameters) else None
    return None


def library_name(call: Node | None) -> str:
    """Empty unless it calls a function of the system's."""
    callee = callee_of(call) if call and call.kind in CALLS else None
    is_library = callee and (callee.facts.is_system or callee.name.startswith("__builtin_"))
    return callee.name.removeprefix("__builtin_") if callee and is_library else ""


def is_cast(node: Node) -> bool:
    return node.kind == "ParenExpr" or node.kind.endswith("CastExpr")


def uncast(node: Node) -> Node:
    while is_cast(node) and node.children:
        node = node.children[-1]
    return node


def element_of(pointer: Type) -> Type:
    """What it points to, past any dimensions."""
    inner = decayed(pointer).plain.inner or pointer
    while inner.is_array and inner.plain.inner:
        inner = inner.plain.inner
    return inner
