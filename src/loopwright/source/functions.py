"""Finds the functions that hold a loop and may be rewritten, without converting any of them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from loopwright.source.cpp.sweeps import ALGORITHMS, calls_an_algorithm
from loopwright.source.kinds import FUNCTIONS, LOOPS, METHODS, TEMPLATES, VARIABLES, Kind
from loopwright.source.libclang import Cursor
from loopwright.source.macros import Macros
from loopwright.source.places import Places
from loopwright.source.records import is_closure
from loopwright.source.tokens import without_comments

MOST_REACHED = 1500
"""How many functions of headers and templates are searched for loops, nearest to the main file first."""
MOST_FROM_HEADERS = 100
"""How many of those with loops are taken: a header-only library would otherwise cost minutes in every file."""

_NAME = re.compile(rb"[\w$]+")
_SIGNS = frozenset({b"for", b"while", b"##", b"include", *(name.encode() for name in ALGORITHMS)})
_LOOP = re.compile(rb"\b(?:for|while|%s)\s*\(" % "|".join(sorted(ALGORITHMS)).encode())
_EXPLICIT = re.compile(rb"(?P<other>\bextern\s+|(?:\.|->|::)\s*)?\btemplate\s+[\w:]")


def functions_with_loops(places: Places, macros: Macros, is_cpp: bool) -> list[Cursor]:
    """The main file's, and those of headers and templates that it reaches. In source order, the main file first."""
    main = places.unit.main_file
    written = [cursor for cursor in places.declarations(main) if not _in_template(cursor)]
    found = [cursor for cursor in written if cursor.kind in FUNCTIONS and _has_loop(cursor, places, macros)]
    headers = [file for file in places.user_files if file != main and _LOOP.search(places.text(file))]
    if headers or (is_cpp and (b"template" in places.text(main) or any(it.kind in TEMPLATES for it in written))):
        exported = (cursor for file in headers for cursor in places.declarations(file) if _is_exported(cursor))
        roots = [cursor for cursor in written if cursor.kind in (*FUNCTIONS, Kind.VARIABLE, Kind.FIELD)]
        reachable = chain(_reached(roots, list(exported)), _reached([], _instantiations(places) if is_cpp else []))
        reached = {cursor.key: cursor for cursor in islice(reachable, MOST_REACHED)}.values()
        looping = [cursor for cursor in reached if not is_closure(cursor.parent) and _holds_loops(cursor)]
        found += filter(places.in_main_file, looping)
        found += [cursor for cursor in looping if not places.in_main_file(cursor)][:MOST_FROM_HEADERS]
    if is_cpp:
        found += [body for cursor in found if not cursor.template for body in _lambdas(cursor, places)]

    def place(cursor: Cursor) -> tuple[int, int]:
        file, _, offset = cursor.location.expansion()
        return -1 if file == main or file not in places.user_files else places.user_files.index(file), offset

    return sorted({cursor.key: cursor for cursor in found}.values(), key=place)


def _lambdas(function: Cursor, places: Places) -> Iterator[Cursor]:
    """The call operators of those with loops. libclang leads there only from their variables and parameters."""
    span = places.span(function)
    if b"constexpr" in places.text(places.file(span.path))[span.start : span.end].partition(b"{")[0]:
        return
    for expression, _ in function.descendants({Kind.LAMBDA}):
        for variable, _ in expression.descendants(VARIABLES):
            body = variable.parent
            if body.kind == Kind.METHOD and body.parent.key == expression.type.declaration.key:
                if not body.template and _is_in_plain_function(body) and body.holds(LOOPS):
                    yield body
                break


def _is_in_plain_function(body: Cursor) -> bool:
    """Not inside a generic lambda, whose text is a template."""
    while is_closure(body.parent):
        body = body.parent.parent
        if body.kind not in FUNCTIONS or any(it.type.spelling.count("auto") for it in body.arguments):
            return False
    return True


def _has_loop(function: Cursor, places: Places, macros: Macros) -> bool:
    """Reading the text first saves visiting every node of the many functions that have none."""
    span = places.span(function)
    names = set(_NAME.findall(places.text(places.unit.main_file), span.start, span.end))
    suspected = names & _SIGNS or macros.closure(names) & _SIGNS
    return bool(suspected) and _holds_loops(function)


def _holds_loops(function: Cursor) -> bool:
    return function.holds(LOOPS) or calls_an_algorithm(function)


def _in_template(declaration: Cursor) -> bool:
    """Whether this is a template's member that is defined outside the class, and so has no types yet."""
    scope = declaration.parent
    while scope.kind in (Kind.STRUCT, Kind.CLASS, Kind.UNION):
        scope = scope.parent
    return scope.kind in TEMPLATES


def _is_exported(cursor: Cursor) -> bool:
    """A header's function that this file compiles for other files to call."""
    is_function = cursor.kind in FUNCTIONS and cursor.is_definition
    return is_function and cursor.is_external and not cursor.is_inline and not _in_template(cursor)


def _instantiations(places: Places) -> list[Cursor]:
    """All of them, if the main file has one like `template class X<int>;`, which nothing in it need call."""

    def has_explicit(text: bytes) -> bool:
        return b"template" in text and any(not match["other"] for match in _EXPLICIT.finditer(text))

    text = places.text(places.unit.main_file)
    if not (has_explicit(text) and has_explicit(without_comments(text))):
        return []
    made = (it for it in places.unit.variable_owners() if it.kind in FUNCTIONS and it.template and it.is_definition)
    return [it for it in made if not is_closure(it.parent) and not _in_template(it)]


def _reached(roots: list[Cursor], exported: list[Cursor]) -> Iterator[Cursor]:
    """`exported`, and the user's other functions that those or `roots` name, directly or through each other."""
    yield from exported
    pending = deque([*roots, *exported])
    seen = {cursor.key for cursor in pending}
    while pending:
        for target in _callees(pending.popleft()):
            definition = target.definition
            if definition and definition.key not in seen:
                seen.add(definition.key)
                if not definition.location.in_system_header and not _in_template(definition):
                    pending.append(definition)
                    yield definition


def _callees(user: Cursor) -> Iterator[Cursor]:
    for use, _ in user.descendants({Kind.NAME, Kind.MEMBER, Kind.CALL}):
        if (target := use.referenced) and target.kind in FUNCTIONS:
            yield target
            if target.kind == Kind.CONSTRUCTOR and not target.location.in_system_header:
                # A call through a base class never names the method that runs.
                yield from (it for it in target.parent.children() if it.kind in METHODS and it.is_virtual)
