"""The words of the program: which are taken, and which hide in macros."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

from loopwright.aspects.program.program import Program
from loopwright.aspects.rewriting.sites import Site
from loopwright.source.tokens import directives, spellings, words
from loopwright.source.written.tree import Spanned

_OWN_NAME = frozenset({"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"})


@lru_cache(maxsize=64)
def words_of(text: bytes) -> frozenset[str]:
    return frozenset(word.decode(errors="replace") for word in words(text))


def all_words(program: Program) -> set[str]:
    return {word for file in program.files.values() for word in words_of(file.text)}


def fresh(program: Program, wanted: str, also_taken: Iterable[str] = ()) -> str:
    taken = all_words(program).union(also_taken)
    return next(name for k in count(1) if (name := wanted if k == 1 else f"{wanted}_{k}") not in taken)


def own_numbers(program: Program) -> Iterator[int]:
    """For names such as `lw_span_3`, of which a program that was woven before has some."""
    if "own numbers" not in program.notes:
        taken = (each for file in program.files.values() for each in re.findall(rb"\blw_\w+_(\d{1,9})\b", file.text))
        program.notes["own numbers"] = count(max(map(int, taken), default=0) + 1)
    numbers: Iterator[int] = program.notes["own numbers"]
    return numbers


def check_new(site: Site, name: str) -> None:
    """For something that is to be declared at file scope, where a local or a macro could hide it."""
    check_identifier(site, name)
    if name in macros(site.program):
        raise site.refusal(f"`{name}` is already the name of a macro")
    for file in site.program.files.values():
        nodes = file.root.descendants() if name in words_of(file.text) else ()
        if other := next(
            (it for it in nodes if it.name == name and it.is_declaration and it.kind != "FieldDecl"), None
        ):
            raise site.refusal(f"the name `{name}` is taken, at {Site(file, other).place}")


def check_identifier(site: Site, name: str) -> None:
    if not name.isidentifier():
        raise site.refusal(f"`{name}` is not a name that C allows")


def macros(program: Program) -> dict[str, list[list[str]]]:
    """The tokens after the name, in each definition that the user's files hold."""
    found = defaultdict(list)
    for file in program.files.values():
        for name, *rest in _definitions(file.text):
            found[name].append(rest)
    return found


@lru_cache(maxsize=64)
def _definitions(text: bytes) -> list[list[str]]:
    lines = ([token.decode(errors="replace") for token in spellings(each.text)] for each in directives(text))
    return [line[2:] for line in lines if len(line) > 2 and line[1] == "define"]


def expanded_words(program: Program, text: bytes) -> set[str]:
    """Those of the text, and of the definitions of the macros that it may use."""
    definitions, found = macros(program), set(words_of(text))
    pending = list(found)
    while pending:
        new = {word for tokens in definitions.get(pending.pop(), ()) for word in tokens if word.isidentifier()} - found
        found |= new
        pending += new
    return found


def words_in(site: Site, span: Spanned | None = None) -> set[str]:
    span = span or site.node
    return expanded_words(site.program, site.file.text[span.start : span.end])


def own_name_edits(function: Site, span: Spanned) -> list[tuple[Spanned, str]]:
    """What keeps `__func__` the same in code that moves to another function."""
    written = words_of(function.file.text[span.start : span.end])
    for macro in sorted(written.intersection(macros(function.program))):
        if hidden := _OWN_NAME & expanded_words(function.program, macro.encode()):
            raise function.file.refusal(span, f"the macro `{macro}` uses `{min(hidden)}`, which would change")
    if function.is_cxx and "__PRETTY_FUNCTION__" in written:
        raise function.file.refusal(span, "this code uses `__PRETTY_FUNCTION__`, which would change")
    found = (token for token in function.tokens(span) if token.text.decode(errors="replace") in _OWN_NAME)
    return [(token, f'"{function.node.name}"') for token in found]


def pragmas_in(site: Site) -> list[Site]:
    return [site.at(node) for node in site.node.descendants() if node.kind == "Pragma"]


def check_not_in_pragmas(scope: Site, name: str) -> None:
    """The tree does not show the names in a directive's clauses."""
    for pragma in pragmas_in(scope):
        if name in words_in(pragma) and re.search(r"[(,:]", pragma.code):
            raise pragma.refusal(f"`{name}` is named by this pragma")
