"""Versions of a function for particular values, and the tests that choose among them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial

from loopwright.aspects.functions.clone import clone
from loopwright.aspects.program import lines
from loopwright.aspects.program.statements import insert_first
from loopwright.aspects.rewriting.attempts import Trial
from loopwright.aspects.rewriting.effects import effects_of
from loopwright.aspects.rewriting.headers import (
    check_plain,
    forwarded,
    make_visible,
    parameter_list,
    parameters_of,
    signature,
)
from loopwright.aspects.rewriting.names import own_name_edits, words_in
from loopwright.aspects.rewriting.sites import Site, body_of, call_through, definition, reachable, references
from loopwright.aspects.rewriting.texts import Change, changed, is_number, result_of, type_of, unqualified
from loopwright.aspects.rewriting.uses import names_of
from loopwright.source.written.tree import Node, Stretch

Number = int | float
Values = Mapping[int, Number]
"""By the parameter's position."""


def positions(function: Site, values: Mapping[str, object]) -> dict[int, Number]:
    check_plain(function, "specialised")
    parameters = {each.name: (at, each) for at, each in enumerate(parameters_of(function.node))}
    found: dict[int, Number] = {}
    for name, value in values.items():
        if name not in parameters:
            raise function.refusal(
                f"`{function.node.name}` has no parameter `{name}`; it has {', '.join(parameters) or 'none'}"
            )
        at, parameter = parameters[name]
        type_ = type_of(parameter)
        if not is_number(type_):
            raise function.file.refusal(parameter, f"`{name}` is a `{type_.spelling}`, and only numbers can be fixed")
        if (
            not isinstance(value, int | float)
            or not math.isfinite(value)
            or not (type_.is_float or value == int(value))
        ):
            raise function.file.refusal(parameter, f"`{name}` is a `{type_.spelling}`, which cannot be {value!r}")
        found[at] = float(value) if type_.is_float else int(value)
    if not found:
        raise function.refusal(f"no value is given for any parameter of `{function.node.name}`")
    return found


def constant_arguments(call: Site, function: Site) -> dict[str, Number]:
    pairs = zip(parameters_of(function.node), call.node.with_role("arg"), strict=False)
    values = {each.name: _constant(call.at(argument)) for each, argument in pairs if is_number(type_of(each))}
    return {name: value for name, value in values.items() if name and value is not None}


def _constant(argument: Site) -> Number | None:
    """Clang's folding would drop side effects, and its doubles the digits of a long double."""
    value, type_ = argument.node.value, type_of(argument.node)
    is_exact = is_number(type_) and (type_.size or 16) <= 8 and value is not None and math.isfinite(value)
    return value if is_exact and not effects_of([argument]).writes else None


def specialise(function: Site, name: str, values: Values) -> None:
    """The copy lacks those parameters."""
    clone(function, name, partial(_changes, values))


def _changes(values: Values, site: Site) -> list[Change]:
    parameters = parameters_of(site.node)
    fixed = {parameters[at]: value for at, value in values.items() if at < len(parameters)}
    lengths = [(each, value) for parameter, value in fixed.items() for each in names_of(parameter)]
    kept = []
    for parameter in (each for each in parameters if each not in fixed):
        inside = [
            (site.at(each).name_span(), f"({value})")
            for each, value in lengths
            if parameter.start <= each.start < parameter.end
        ]
        kept.append(changed(site, parameter, inside))
    changes: list[Change] = [(parameter_list(site), ", ".join(kept) or "void" * bool(parameters))]
    if body := site.node.child("body"):
        indent = lines.indentation(site.file.text, site.node.start) + "    "
        used = {each: value for each, value in fixed.items() if each.name in words_in(site, body)}
        declared = "".join(f"\n{indent}{_fixed(each, value)}" for each, value in used.items())
        changes += [(Stretch(body.start + 1, body.start + 1), declared), *own_name_edits(site, body)]
    return changes


def _fixed(parameter: Node, value: Number) -> str:
    type_ = unqualified(type_of(parameter))
    cast = f"({type_.spelling})" if type_.plain.kind == "EnumType" else ""
    return f"{type_.declare(parameter.name)} = {cast}{_literal(value)};"


def _literal(value: Number) -> str:
    return f"{value}u" if isinstance(value, int) and value >= 2**63 else repr(value)


def matching_calls(function: Site, values: Values) -> list[Site]:
    """Those that pass exactly these values, and whose text can be changed."""
    calls = (use.at(call) for use in references(function.program, function.node) if (call := call_through(use.node)))
    return [call for call in calls if is_editable(call) and _passes(call, values) and _sees_prototype(call, function)]


def is_editable(call: Site) -> bool:
    return all(node.is_exact and not node.argument_of for node in (call.node, *call.node.children))


def _sees_prototype(call: Site, function: Site) -> bool:
    callee = call.node.children[0].bare
    return (
        callee.name_span is not None
        and callee.local is None
        and len(call.node.with_role("arg")) == len(parameters_of(function.node))
    )


def _passes(call: Site, values: Values) -> bool:
    arguments = call.node.with_role("arg")
    given = {at: _constant(call.at(arguments[at])) for at in values if at < len(arguments)}
    return all(
        (each := given.get(at)) == value and math.copysign(1, each) == math.copysign(1, value)
        for at, value in values.items()
    )


def call_version(call: Site, name: str, values: Values) -> None:
    arguments = call.node.with_role("arg")
    call.file.respell(call.at(call.node.children[0].bare).name_span(), name)
    kept = [at for at in range(len(arguments)) if at not in values]
    for at in values:
        if kept and at < kept[-1]:
            call.file.replace(Stretch(arguments[at].start, arguments[at + 1].start), "")
    trailing = arguments[kept[-1] + 1 :] if kept else arguments
    if trailing:
        call.file.replace(Stretch(arguments[kept[-1]].end if kept else trailing[0].start, trailing[-1].end), "")


def equality(function: Site, values: Values) -> str:
    """The test that the parameters have these values."""
    tests = []
    for at, value in values.items():
        parameter = parameters_of(function.node)[at]
        if isinstance(value, float) and value == 0:
            cause = f"`{parameter.name} == 0` also holds for -0.0, which may give another result"
            raise function.file.refusal(parameter, cause)
        cast = f"({unqualified(type_of(parameter)).spelling})" if isinstance(value, float) else ""
        tests.append(f"{parameter.name} == {cast}{_literal(value)}")
    return " && ".join(tests)


def dispatch(function: Site, condition: str, version: Site, fixed: Values) -> None:
    """The test stands first in the function itself, so that every way of calling it leads there."""
    check_plain(function, "given versions")
    name, other = function.node.name, version.node.name
    if not fixed and signature(version.node) != signature(function.node):
        shapes = f"`{type_of(version.node).spelling}`, but `{name}` is `{type_of(function.node).spelling}`"
        raise version.refusal(f"`{other}` is {shapes}")
    body = definition(version.program, version.node)
    if body == function or (body and function in reachable(body) and function not in reachable(function)):
        raise version.refusal(f"`{other}` leads back to `{name}`, which would choose it again")
    passed = [forwarded(function, each) for at, each in enumerate(parameters_of(function.node)) if at not in fixed]
    call = f"{other}({', '.join(passed)});"
    make_visible(version, function)
    leaves = f"{{ {call} return; }}" if result_of(function.node).is_void else f"return {call}"
    edit = insert_first(function.file, body_of(function.node), f"if ({condition}) {leaves}")
    test = next(each for each in Trial(function.program).nodes(function.file, edit) if each.kind == "IfStmt").children[
        0
    ]
    if touch := effects_of([function.at(test)]).first_write:
        what = touch.what if touch.site.node.enclosing({"IfStmt"}) is not test.parent else "has a side effect"
        raise function.refusal(f"the condition `{condition}` must change nothing, but it {what}")
