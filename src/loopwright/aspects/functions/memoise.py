"""Gives a pure function a table of its recent results.

The function keeps its name and becomes the lookup, so recursive calls use the table too. Its body moves out.
"""

from __future__ import annotations

from pathlib import Path

from loopwright.aspects.program.statements import insert_before
from loopwright.aspects.rewriting.carrying import include_carried
from loopwright.aspects.rewriting.effects import ANYWHERE, Effects, effects_of
from loopwright.aspects.rewriting.headers import check_plain, parameter_list, parameters_of
from loopwright.aspects.rewriting.names import all_words, fresh, own_name_edits
from loopwright.aspects.rewriting.sites import Site, at_namespace_scope, body_of, mentions
from loopwright.aspects.rewriting.texts import block, is_number, is_record, result_of, type_of, unqualified
from loopwright.aspects.rewriting.uses import is_automatic, is_constant, names_of
from loopwright.source.written.tree import Stretch

MOST_ENTRIES = 1 << 22
_HEADER = Path(__file__).with_name("lw_memo.h")
_ENVIRONMENT = ("fesetround", "fesetenv", "feupdateenv", "fetestexcept", "_mm_setcsr")


def memoise(function: Site, entries: int) -> None:
    node, body = function.node, body_of(function.node)
    if not 1 <= entries <= MOST_ENTRIES:
        raise function.refusal(f"a table has from 1 to {MOST_ENTRIES} entries, not {entries}")
    _check_shape(function)
    _check_pure(function)
    names = [each.name for each in parameters_of(node)]
    result, inner = unqualified(result_of(node)), fresh(function.program, f"{node.name}_uncached")
    header = "static " + result.declare(f"{inner}({function.file.code(parameter_list(function))})")
    lookup = block(
        [
            f"LW_MEMO_TABLE(lw_table, {entries}, {max(len(names), 1)}, sizeof({result.spelling}));",
            f"unsigned long long lw_key[] = {{{', '.join(f'LW_MEMO_BITS({each})' for each in names) or 0}}};",
            f"{result.declare('lw_result')};",
            "if (!LW_MEMO_FIND(lw_table, lw_key, lw_result)) {",
            f"    lw_result = {inner}({', '.join(names)});",
            "    LW_MEMO_KEEP(lw_table, lw_key, lw_result);",
            "}",
            "return lw_result;",
        ]
    )
    include_carried(function, _HEADER)
    insert_before(function.file, at_namespace_scope(node), f"{header};")
    function.file.wrap(Stretch(body.start, body.start + 1), f"{lookup}\n\n{header}\n", "")
    for span, code in own_name_edits(function, body):
        function.file.replace(span, code)


def _check_shape(function: Site) -> None:
    node = function.node
    check_plain(function, "memoised")
    for each in parameters_of(node):
        if not is_number(type_of(each)) or (type_of(each).size or 16) > 8 or not each.name:
            cause = f"`{function.file.code(each)}` cannot be a key: only a named number of at most 8 bytes can"
            raise function.file.refusal(each, cause)
    result = result_of(node)
    if not (is_number(result) or result.plain.kind == "ComplexType" or (is_record(result) and not function.is_cxx)):
        raise function.refusal(f"`{node.name}` returns `{result.spelling}`, which is no value that a table can keep")
    if not function.is_cxx and node.facts.is_inline and node.facts.storage != "static":
        raise function.refusal(f"`{node.name}` is inline but not static, so C lets it have no table")
    if body_of(node).macro or "::" in function.file.code(
        Stretch(function.name_span().start - 2, function.name_span().end)
    ):
        raise function.refusal(f"`{node.name}` is written by a macro, or outside its namespace")


def _check_pure(function: Site) -> None:
    effects, name = _outer_effects(function), function.node.name
    reads = (touch for place, touch in effects.reads.items() if place == ANYWHERE or not _never_changes(touch.site))
    if touch := effects.first_write or next(reads, None):
        tail = "" if effects.writes else ", which may change"
        raise touch.site.refusal(f"`{name}` is not pure: it {touch.what}{tail}")
    words = all_words(function.program)
    if effects.sets_errno and "errno" in words:
        cause = f"`{name}` is not pure: it {effects.sets_errno.what}, which may set `errno`, and the program uses that"
        raise effects.sets_errno.site.refusal(cause)
    is_real = any(type_of(each).is_float for each in function.node.descendants())
    if is_real and (word := next((each for each in _ENVIRONMENT if each in words), None)):
        raise function.refusal(f"`{name}` is not pure: the program uses the floating-point environment, with `{word}`")


def _outer_effects(function: Site) -> Effects:
    effects = effects_of([function.at(body_of(function.node))])
    for touches in effects.reads, effects.writes:
        for place, touch in list(touches.items()):
            local = touch.site.node.local if place != ANYWHERE else None
            if local and is_automatic(local):
                del touches[place]
    return effects


def _never_changes(name: Site) -> bool:
    if (local := name.node.local) and local.facts.storage == "static":
        return is_constant(local, names_of(local))
    every = mentions(name.program, name.node)
    declared = [each.node for each in every if each.node.is_declaration]
    uses = [each.node for each in every if not each.node.is_declaration]
    is_closed = not name.node.facts.is_external or type_of(name.node).const
    return is_closed and bool(declared) and all(is_constant(each, uses) for each in declared)
