"""The parts of a function's declaration before its body."""

from __future__ import annotations

from loopwright.aspects.program.statements import insert_before
from loopwright.aspects.rewriting.names import words_in
from loopwright.aspects.rewriting.sites import Site, at_namespace_scope, sees
from loopwright.aspects.rewriting.texts import canonical, decayed, is_record, result_of, text_of, type_of
from loopwright.source.written.tree import Node, Stretch

_FRAME_BOUND = (
    *("alloca", "setjmp", "_setjmp", "sigsetjmp", "vfork", "va_start", "__builtin_alloca"),
    *("__builtin_return_address", "__builtin_frame_address", "co_await", "co_yield", "co_return"),
)


def parameters_of(function: Node) -> list[Node]:
    """Without those of a function pointer that it returns."""
    parameters = function.with_role("param")
    return (
        parameters[len(parameters) - len(type_of(function).plain.parameters) :]
        if _returns_function(function)
        else parameters
    )


def _returns_function(function: Node) -> bool:
    return "(" in result_of(function).halves()[1]


def parameter_list(function: Site) -> Stretch:
    """What is between the parentheses."""
    name = function.node.name
    stream = function.tokens(Stretch(function.name_span().end, function.node.end))
    while stream and stream[0].text == b")":
        del stream[0]
    depth = 0
    for token in stream if stream and stream[0].text == b"(" else ():
        depth += token.nesting
        if depth == 0:
            if any(each.start > token.start for each in function.node.with_role("param")):
                raise function.refusal(f"`{name}` declares its parameters in the old style, after the parentheses")
            return Stretch(stream[0].end, token.start)
    raise function.refusal(f"the parameters of `{name}` come from a macro or a typedef")


def check_plain(function: Site, action: str) -> None:
    """Refuse all but an ordinary function with fixed parameters. `action` is a participle."""
    node = function.node
    if node.kind != "FunctionDecl" or not node.name.isidentifier():
        raise function.refusal(f"`{node.name}` is a method or an operator, which cannot be {action}")
    if node.facts.is_template:
        raise function.refusal(f"`{node.name}` is a template, which cannot be {action}")
    if type_of(node).plain.variadic:
        raise function.refusal(f"`{node.name}` takes a variable number of arguments, so it cannot be {action}")
    if node.facts.is_weak:
        raise function.refusal(f"`{node.name}` is weak, so another body may take its place when the program is linked")
    parameter_list(function)


def check_frame_free(site: Site, span: Stretch | Node, extra: tuple[str, ...] = ()) -> None:
    used = words_in(site, span)
    if bound := next((word for word in (*_FRAME_BOUND, *extra) if word in used), None):
        raise site.file.refusal(span, f"`{bound}` depends on the function that it stands in")


def signature(function: Node) -> tuple[str, ...]:
    parameters = type_of(function).plain.parameters
    return canonical(result_of(function)), *(canonical(decayed(each)) for each in parameters)


def forwarded(site: Site, parameter: Node) -> str:
    """The argument that passes a parameter on to another function."""
    if not parameter.name:
        raise site.file.refusal(parameter, "this parameter has no name, so it cannot be passed on")
    type_ = type_of(parameter)
    is_moved = site.is_cxx and (is_record(type_) or type_.plain.kind == "RValueReferenceType")
    return f"static_cast<decltype({parameter.name}) &&>({parameter.name})" if is_moved else parameter.name


def prototype(function: Site) -> str:
    body = function.node.child("body")
    if body is None and function.node.parent and function.node.parent.kind != "DeclStmt":
        return function.code
    if body is None:
        storage = "static " * (function.node.facts.storage == "static")
        return f"{storage}{type_of(function.node).declare(function.node.name)};"
    last = function.tokens(Stretch(function.node.start, body.start))[-1]
    return text_of(function, function.node.start, last.end) + ";"


def make_visible(function: Site, user: Site) -> None:
    """Declare the function ahead of the one that holds `user`, unless it is known there."""
    name, top = function.node.name, user.at(at_namespace_scope(user.node))
    mark = "declared", function.node.facts.identity
    if (*mark, top.node.start) in user.file.marks:
        return
    if any(sees(top, Site(*each)) for each in user.program.declarations(function.node.facts.identity)):
        return
    if function.file is not user.file and not function.node.facts.is_external:
        raise user.refusal(f"`{name}` is private to {function.file.path.name}")
    later = (each for each in (top.node.parent or top.node).children if each.start >= top.node.start)
    user.file.marks |= {(*mark, each.start) for each in later}
    linkage = 'extern "C" ' if user.is_cxx and not function.is_cxx else ""
    insert_before(user.file, top.node, linkage + prototype(function))
