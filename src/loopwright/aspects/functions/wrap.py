"""Sends a call through a new function that only passes it on."""

from __future__ import annotations

from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.statements import insert_after, insert_before
from loopwright.aspects.rewriting.headers import check_frame_free, parameters_of
from loopwright.aspects.rewriting.names import check_new, fresh, words_in
from loopwright.aspects.rewriting.sites import Site, at_namespace_scope, callee_of
from loopwright.aspects.rewriting.texts import block, decayed, has_variable_length, is_scalar, type_of, unqualified
from loopwright.source.written.tree import Node
from loopwright.source.written.types import Type

Parameter = tuple[Type, str]


def wrap(call: Site, name: str) -> None:
    """The wrapper is private to the file, and serves all of its calls that ask for the same one."""
    if reuse(call, name):
        return
    callee, result, parameters = _shape(call)
    made = _wrappers(call)
    if all(name != each for _, each in made):
        check_new(call, name)
    made[call.file, name] = callee.facts.identity, _header(name, result, parameters)
    definition = f"{_header(name, result, parameters)}\n{_body(call, callee, result, parameters)}"
    insert_after(call.file, at_namespace_scope(call.node), definition)
    reuse(call, name)


def reuse(call: Site, name: str) -> bool:
    """Send the call to its wrapper, if the file has that already. This needs no new parse."""
    file, top = call.file, at_namespace_scope(call.node)
    if (file, name) not in _wrappers(call):
        return False
    callee, result, parameters = _shape(call)
    header = _header(name, result, parameters)
    if _wrappers(call)[file, name] != (callee.facts.identity, header):
        raise call.refusal(f"the wrapper `{name}` already serves another function, or other types of arguments")
    if top.name == name:
        raise call.refusal(f"this call is in `{name}` itself")
    assert top.parent
    earlier = (each for each in top.parent.children if each.start < top.start)
    if not any(each.name == name or ("wrapper", name, each.key) in file.marks for each in (top, *earlier)):
        file.marks.add(("wrapper", name, top.key))
        insert_before(file, top, f"{header};")
    is_unqualified = callee.name_span == (callee.start, callee.end)
    (file.respell if is_unqualified else file.replace)(callee, name)
    return True


def _wrappers(call: Site) -> dict[tuple[SourceFile, str], tuple[str, str]]:
    """The function and the header of each, by file and name."""
    made: dict[tuple[SourceFile, str], tuple[str, str]] = call.program.notes.setdefault("wrappers", {})
    return made


def _shape(call: Site) -> tuple[Node, Type, list[Parameter]]:
    callee = callee_of(call.node)
    if callee is None or call.node.kind != "CallExpr" or callee.facts.kind != "FunctionDecl":
        raise call.refusal("only a call that names an ordinary function can be wrapped")
    if call.function().node.facts.is_template:
        raise call.refusal("this call is in a template, so its types are not fixed")
    check_frame_free(call, callee)
    call.at(callee).name_span()
    result = (callee.facts.type or type_of(callee)).plain.inner
    assert result
    return callee, result, _parameters(call, callee)


def _header(name: str, result: Type, parameters: list[Parameter]) -> str:
    listed = ", ".join(type_.declare(each) for type_, each in parameters) or "void"
    return "static " + result.declare(f"{name}({listed})")


def _parameters(call: Site, callee: Node) -> list[Parameter]:
    """Those that this call fills. Any for `...` take the types of its arguments."""
    arguments = call.node.with_role("arg")
    types = [decayed(each) for each in (callee.facts.type or type_of(callee)).plain.parameters][: len(arguments)]
    types += [unqualified(decayed(type_of(each))) for each in arguments[len(types) :]]
    names = [f"arg{at + 1}" for at in range(len(types))]
    own = [parameters_of(each) for _, each in call.program.declarations(callee.facts.identity)]
    declared = next((each for each in own if each and all(it.name and it.name != callee.name for it in each)), [])
    for at, parameter in enumerate(declared[: len(names)]):
        names[at] = parameter.name
        types[at] = decayed(type_of(parameter)) if has_variable_length(types[at]) else types[at]
    return list(zip(types, names, strict=True))


def _body(call: Site, callee: Node, result: Type, parameters: list[Parameter]) -> str:
    def passed(type_: Type, name: str) -> str:
        is_moved = call.is_cxx and not is_scalar(type_) and type_.plain.kind != "LValueReferenceType"
        return f"static_cast<decltype({name}) &&>({name})" if is_moved else name

    forward = f"{_named_outside(call, callee)}({', '.join(passed(*each) for each in parameters)})"
    declared = [type_of(callee.local).declare(callee.name) + ";"] if callee.local else []
    if result.is_void:
        return block([*declared, f"{forward};"])
    if call.is_cxx and not is_scalar(result):
        return block([*declared, f"return {forward};"])
    taken = {*(name for _, name in parameters), *words_in(call, callee)}
    value = fresh(call.program, "result", taken) if "result" in taken else "result"
    return block([*declared, f"{result.declare(value)} = {forward};", f"return {value};"])


def _named_outside(call: Site, callee: Node) -> str:
    """The wrapper has neither the caller's `using`s nor, if that is defined outside it, the caller's namespace."""
    code, caller = call.file.code(callee), call.function().node
    has_own_scope = "::" in caller.facts.qualified_name or "using" in words_in(call, caller)
    is_bare = callee.name_span is not None and callee.name_span.start == callee.start and not callee.local
    if not (call.is_cxx and has_own_scope and is_bare):
        return code
    return f"::{callee.facts.qualified_name.removesuffix(callee.name)}{code}"
