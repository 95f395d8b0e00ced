"""Puts a function's body in the place of a call.

                       int f_result;
                       {
y = 1 + f(a + 1);  ->      int x = a + 1;
                           f_result = x * x;
                       }
                       y = 1 + f_result;
"""

from __future__ import annotations

from itertools import combinations

from loopwright.aspects.functions.clone import check_copyable
from loopwright.aspects.functions.hoisting import check_hoistable
from loopwright.aspects.program.placing import with_pragmas
from loopwright.aspects.program.statements import insert_before, replace_statement
from loopwright.aspects.rewriting.attempts import Trial
from loopwright.aspects.rewriting.effects import effects_of
from loopwright.aspects.rewriting.headers import check_frame_free, check_plain, make_visible, parameters_of
from loopwright.aspects.rewriting.meaning import check_no_own_state, check_same_meaning
from loopwright.aspects.rewriting.names import fresh, own_name_edits, pragmas_in, words_in
from loopwright.aspects.rewriting.regions import check_globals_cross
from loopwright.aspects.rewriting.sites import NAMES, Site, body_of, callee_of, definition, within
from loopwright.aspects.rewriting.texts import (
    Change,
    at_margin,
    block,
    canonical,
    changed,
    decayed,
    has_variable_length,
    is_record,
    is_scalar,
    result_of,
    type_of,
    unqualified,
)
from loopwright.aspects.rewriting.uses import is_array, is_private, is_unchanged, names_of, use_of
from loopwright.source.tokens import directive_name
from loopwright.source.written.tree import CALLS, CONTAINERS, NOTES, Node, Stretch


def inline(call: Site) -> None:
    function = _callee(call)
    name, body, program = function.node.name, body_of(function.node), call.program
    statement = call.node.parent
    is_alone = bool(statement and statement.kind == "ExprStmt" and not statement.role and not call.node.argument_of)
    if not is_alone or (
        statement and statement.parent and statement.parent.parent and statement.parent.parent.kind == "StmtExpr"
    ):
        statement, is_alone = check_hoistable(call, f"the call of `{name}`"), False
    assert statement
    result = "" if is_alone or result_of(function.node).is_void else fresh(program, f"{name}_result")
    if result and call.is_cxx and not is_scalar(result_of(function.node)):
        raise call.refusal(f"`{name}` returns an object or a reference, which cannot be made first and set later")
    bindings, added = _bindings(call, function)
    end = fresh(program, f"{name}_end")
    changes, jumps = _returns(function, result, end)
    inside = changed(function, body, [*changes, *_labels(function), *own_name_edits(function, body)])
    pasted = "\n".join(at_margin(function, function.node, inside))
    code = f"{block([*bindings, pasted])}" if bindings else pasted
    code += f"\n{end}:;" if jumps else ""
    _declare_callees(call, function)
    if is_alone:
        is_governed = with_pragmas(call.file, statement) is not statement
        edit = replace_statement(call.file, statement, block([code]) if jumps and is_governed else code)
    else:
        declared = f"{unqualified(result_of(function.node)).declare(result)};\n" if result else ""
        edit = insert_before(call.file, statement, declared + code)
        call.file.replace(call.node, result or "(void)0")
    trial = Trial(program)
    copy = next(each for each in trial.nodes(call.file, edit) if each.kind == "CompoundStmt")
    copy = copy.children[0] if is_alone and jumps and is_governed else copy
    _check_parameters(function, copy.children[:-1] if bindings else [])
    copy = copy.children[-1] if bindings else copy
    check_same_meaning(function, [body], trial.text(call.file), [copy], {result or end, *added})


def _callee(call: Site) -> Site:
    callee = callee_of(call.node)
    call.file.check_editable(call.node)
    if callee is None:
        raise call.refusal("this call goes through a pointer, so its function is not known")
    function = definition(call.program, callee)
    if function is None:
        raise call.refusal(f"the body of `{callee.name}` is not visible; pass the file that defines it")
    check_plain(function, "inlined")
    check_copyable(function)
    body = body_of(function.node)
    check_frame_free(function, body)
    check_globals_cross(call, body.descendants())
    if not set(call.program.sources_of(call.file)) <= set(call.program.sources_of(function.file)):
        check_no_own_state(function)
    if function == call.function():
        raise call.refusal(f"`{callee.name}` calls itself here, so inlining it would never end")
    if function.file.language != call.file.language or body.macro:
        raise call.refusal(f"`{callee.name}` is written in another language, or by a macro")
    if len(call.node.with_role("arg")) != len(parameters_of(function.node)):
        raise call.refusal(f"this call does not pass one argument for each parameter of `{callee.name}`")
    for token in function.tokens(body):
        if token.is_directive and directive_name(token) in (b"define", b"undef", b"include"):
            raise function.file.refusal(token, "this directive would also act on the rest of the calling function")
    return function


def _bindings(call: Site, function: Site) -> tuple[list[str], list[str]]:
    """The parameters' declarations. An argument that one of them could hide is evaluated before all of them."""
    pairs = list(zip(parameters_of(function.node), map(call.at, call.node.with_role("arg")), strict=True))
    effects = [effects_of([argument]) for _, argument in pairs]
    for one, other in combinations(effects, 2):
        if touch := one.conflict(other):
            raise call.refusal(f"the order of the arguments matters, and C leaves it open: one {touch.what}")
    pairs = [pair for pair in pairs if pragmas_in(function) or not _is_itself(*pair)]
    names = {parameter.name for parameter, _ in pairs}
    early, late, added = [], [], list[str]()
    for parameter, argument in pairs:
        _check_temporaries(argument, parameter, function)
        type_, value = decayed(type_of(parameter)), argument.code
        declaration = type_.declare(parameter.name)
        if not parameter.name:
            early.append(f"(void)({value});")
            continue
        if names & words_in(argument):
            added.append(held := fresh(call.program, f"{function.node.name}_{parameter.name}", added))
            early.append(
                f"void *{held} = (void *)({value});"
                if has_variable_length(type_)
                else f"{type_.declare(held)} = {value};"
            )
            value = held
            if call.is_cxx and (is_record(type_) or type_.is_reference):  # no second copy
                declaration = f"auto &{parameter.name}"
        late.append(f"{declaration} = {value};")
        late += [] if names_of(parameter) else [f"(void){parameter.name};"]
    return early + late, added


def _is_itself(parameter: Node, argument: Site) -> bool:
    """Whether the caller's variable can stand for the parameter, which has its name and never changes."""
    variable = argument.node.local if argument.node.kind == "DeclRefExpr" else None
    if variable is None or variable.name != parameter.name or is_array(argument.node):
        return False
    own, other = decayed(type_of(parameter)), decayed(type_of(variable))
    is_same = own.spelling == other.spelling and is_scalar(own) and not has_variable_length(own)
    return is_same and is_private(variable) and is_unchanged(parameter)


def _check_temporaries(argument: Site, parameter: Node, function: Site) -> None:
    """An unnamed object in an argument outlives the call, but would end with the new declaration or block."""
    may_escape = result_of(function.node).is_pointer
    for node in within(argument.node):
        is_made = node.kind in (*CALLS, "CXXConstructExpr", "CXXFunctionalCastExpr") and is_record(type_of(node))
        is_bound = node is argument.node and type_of(parameter).is_reference and node.kind not in NAMES
        is_held = node.kind == "CompoundLiteralExpr" and use_of(node) == "address"
        if is_held or (argument.is_cxx and is_made and node is not argument.node) or (is_bound and may_escape):
            raise argument.refusal(f"the temporary `{argument.at(node).code}` would be destroyed too early")


def _check_parameters(function: Site, statements: list[Node]) -> None:
    types = {each.name: canonical(decayed(type_of(each))) for each in parameters_of(function.node)}
    for variable in (each for statement in statements for each in statement.children if each.kind == "VarDecl"):
        found = canonical(variable.type).rstrip("&")
        if types.get(variable.name, found).rstrip("&") != found:
            raise function.refusal(f"the type of `{variable.name}` would mean something else in the new place")


def _returns(function: Site, result: str, end: str) -> tuple[list[Change], bool]:
    """Each sets the result, and jumps to the end unless it is there already."""
    changes: list[Change] = []
    jumps = False
    body = body_of(function.node)
    for node in body.descendants(lambda each: each.kind != "LambdaExpr" and each.kind not in CONTAINERS):
        if node.kind != "ReturnStmt":
            continue
        keyword = Stretch(node.start, node.start + len("return"))
        if function.file.text[keyword.start : keyword.end] != b"return" or function.file.text[node.end - 1] != ord(";"):
            raise function.file.refusal(node, f"this `return` comes from the macro `{node.macro}`")
        is_last = _is_last(node, body)
        jumps |= not is_last
        opening, closing = ("", "") if is_last else ("{ ", f" goto {end}; }}")
        if not node.children:
            changes.append((node, ";" if is_last else f"goto {end};"))
            continue
        value = node.children[0]
        is_loose = value.operator == "," or not result
        lead = f"{result} = {'(' * is_loose}" if result else "(void)("
        changes += [(Stretch(node.start, value.start), opening + lead)]
        changes += [(Stretch(node.end - 1, node.end), f"{')' * is_loose};{closing}")]
    return changes, jumps


def _is_last(node: Node, body: Node) -> bool:
    while node is not body:
        parent = node.parent
        assert parent
        is_final = parent.kind == "CompoundStmt" and [it for it in parent.children if it.kind not in NOTES][-1] is node
        if not is_final and parent.kind != "IfStmt":
            return False
        node = parent
    return True


def _labels(function: Site) -> list[Change]:
    """A label's scope is the whole function, so each copy needs its own."""
    labels = {node.name: node for node in function.node.descendants() if node.kind == "LabelStmt"}
    new = {name.encode(): fresh(function.program, f"{function.node.name}_{name}") for name in labels}
    changes: list[Change] = [(function.at(node).name_span(), new[name.encode()]) for name, node in labels.items()]
    for node in function.node.descendants() if labels else ():
        if node.kind == "IndirectGotoStmt" or (node.kind == "GotoStmt" and node.macro):
            raise function.file.refusal(node, "this `goto` is computed, or comes from a macro")
        if node.kind == "GotoStmt":
            target = function.tokens(node)[1]
            changes.append((target, new[target.text]))
    return changes


def _declare_callees(call: Site, function: Site) -> None:
    for node in body_of(function.node).descendants():
        is_function = node.kind == "DeclRefExpr" and node.facts.kind == "FunctionDecl" and not node.local
        found = definition(call.program, node) if is_function else None
        if found and found.node.parent is found.file.root:
            make_visible(found, call)
        is_foreign = is_function and node.facts.is_system and function.file is not call.file and not call.is_cxx
        if is_foreign and not call.program.is_declared(call.file, node.name):
            cause = f"`{function.node.name}` uses `{node.name}`, which this file does not declare"
            raise call.refusal(f"{cause}; include its header first, with `addInclude`")
