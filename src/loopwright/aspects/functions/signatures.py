"""Changes to what a function takes and gives, in every declaration, and to what a call passes and calls."""

from __future__ import annotations

from loopwright.aspects.program.program import is_header
from loopwright.aspects.rewriting.headers import make_visible, parameter_list, parameters_of
from loopwright.aspects.rewriting.sites import (
    NAMES,
    Site,
    body_of,
    call_through,
    callee_of,
    declarations,
    definition,
    references,
)
from loopwright.aspects.rewriting.texts import canonical, decayed, is_number, type_of
from loopwright.source.tokens import spellings
from loopwright.source.written.tree import Stretch
from loopwright.source.written.types import Type


def check_only_called(function: Site) -> None:
    """Its type can change only if every use shows that it has."""
    name = function.node.name
    if function.node.facts.is_virtual:
        raise function.refusal(f"`{name}` is virtual, so its type must match that of its overriders")
    for use in references(function.program, function.node):
        if call_through(use.node) is None:
            raise use.refusal(f"the address of `{name}` is taken here, so calls through it would keep the old type")


def add_parameter(function: Site, declaration: str) -> None:
    """A default value goes only in the first declaration."""
    check_only_called(function)
    if type_of(function.node).plain.variadic:
        raise function.refusal(f"`{function.node.name}` takes a variable number of arguments, which would shift")
    declaration, _, default = (part.strip() for part in declaration.partition("="))
    if owner := definition(function.program, function.node):
        _check_unused(owner, _declared_name(declaration))
    lists = {each: parameter_list(each) for each in declarations(function.program, function.node)}
    for each, inside in lists.items():
        each.file.check_editable(inside)
    first = min(lists, key=lambda each: (not is_header(each.file.path), each.node.start))
    for each, inside in lists.items():
        text = f"{declaration} = {default}" if default and each == first else declaration
        mark = "parameter", each.node.key
        if parameters_of(each.node) or mark in each.file.marks:
            each.file.replace(Stretch(inside.end, inside.end), f", {text}")
        else:
            each.file.replace(inside, text)
        each.file.marks.add(mark)


def _declared_name(declaration: str) -> str:
    tokens = [token.decode() for token in spellings(declaration.encode())]
    end = next((at for at, token in enumerate(tokens) if token in (")", "[")), len(tokens))
    return tokens[end - 1] if end > 1 and tokens[end - 1].isidentifier() else ""


def _check_unused(function: Site, name: str) -> None:
    """A variable in an inner block may share the name."""
    for node in function.node.descendants() if name else ():
        is_clash = node.is_declaration and node.enclosing({"CompoundStmt"}) in (None, body_of(function.node))
        is_captured = node.kind in NAMES and not node.local and not node.children
        if node.name == name and (is_captured or (is_clash and not (node.parent and node.parent.role))):
            raise function.file.refusal(node, f"`{function.node.name}` uses the name `{name}` already")


def add_argument(call: Site, code: str) -> None:
    node, callee = call.node, call.node.child("callee")
    call.file.check_editable(node)
    if node.kind == "CXXOperatorCallExpr" and node.name != "operator()":
        raise call.refusal("an operator takes a fixed number of operands")
    if node.macro and (callee is None or not callee.is_exact or callee.end >= node.end):
        raise call.refusal(f"this call's parentheses come from the macro `{node.macro}`")
    mark = "argument", node.key
    has_others = len(node.with_role("arg")) > (node.kind == "CXXOperatorCallExpr") or mark in call.file.marks
    call.file.marks.add(mark)
    call.file.replace(Stretch(node.end - 1, node.end - 1), f", {code}" if has_others else code)


def prepare_change(call: Site, target: Site) -> None:
    """C takes an undeclared function to return `int`, and lets one pointer pass for another with just a warning."""
    callee = callee_of(call.node)
    if callee is None or target.node.kind != "FunctionDecl":
        return
    call.at(callee).name_span()
    old, new = (callee.facts.type or type_of(callee)).plain, type_of(target.node).plain
    pairs = [(decayed(one), decayed(other)) for one, other in zip(old.parameters, new.parameters, strict=False)]
    is_used = call.node.parent is not None and (call.node.parent.kind != "ExprStmt" or call.node.parent.role == "cond")
    pairs += [(old.inner, new.inner)] if is_used and old.inner and new.inner else []
    for one, other in () if call.is_cxx else pairs:
        if not _converts(one, other):
            raise call.refusal(
                f"`{target.node.name}` has `{other.spelling}` where `{callee.name}` has `{one.spelling}`"
            )
    if target.node.parent is target.file.root:
        make_visible(target, call)


def _converts(one: Type, other: Type) -> bool:
    shapes = canonical(one), canonical(other)
    is_generic = one.is_pointer and other.is_pointer and "void*" in shapes
    return shapes[0] == shapes[1] or is_generic or (is_number(one) and is_number(other))
