"""What may be put around the expressions of a function, and whether its callers then run the changed text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from loopwright.source import syntax as s
from loopwright.source.kinds import EXPRESSIONS, RECORDS, SCOPES, Kind, TypeKind
from loopwright.source.libclang import Cursor
from loopwright.source.macros import Macros, Use
from loopwright.source.obstacles import Obstacles
from loopwright.source.places import Places
from loopwright.source.records import is_closure, library_name, moves_in_place, vector_element
from loopwright.source.symbols import Symbols
from loopwright.source.tokens import Token, spellings, tokens, words
from loopwright.source.types import Types, decayed, same_type

_SILENT = (Kind.UNEXPOSED_EXPR, Kind.PARENTHESES)
_ENCLOSING = (SCOPES | RECORDS) - {Kind.UNIT}
_PLACES = (Kind.NAME, Kind.MEMBER, Kind.SUBSCRIPT, Kind.CALL)
_PROMISES = frozenset({"pure", "const"})
"""Callers are compiled as if such a function changed nothing, not even what the run-time keeps."""
_NEVER_INLINED = frozenset({"noinline", "noipa", "target", "target_clones"})


class Wrapping:
    def __init__(
        self,
        places: Places,
        macros: Macros,
        symbols: Symbols,
        obstacles: Obstacles,
        expansion: Callable[[Use], list[Token] | None],
    ) -> None:
        self._places, self._macros, self._symbols = places, macros, symbols
        self._obstacles, self._expansion = obstacles, expansion
        self._written: dict[s.Function, dict[s.Span, list[Cursor]]] = {}

    def is_own(self, function: s.Function) -> bool:
        cursor = self._symbols.cursor_of(function)
        if cursor is None or function.system or not cursor.is_definition or is_closure(cursor.parent):
            return False
        return not cursor.location.in_system_header and not cursor.attributes() & _PROMISES

    def scope(self, function: s.Function) -> str:
        cursor, name = self._symbols.cursor_of(function), ""
        while cursor and (cursor := cursor.parent).kind in _ENCLOSING:
            name = cursor.name if cursor.kind == Kind.NAMESPACE or cursor.kind in RECORDS else name
        return name

    def is_open(self, function: s.Function) -> bool:
        definition = function.definition()
        if definition is None or self._has_aliasing_types or self._obstacles.of_body(function):
            return False
        body = definition.body.span
        text = self._text(body)
        if self._macros.closure(spellings(text[function.span.start : body.start])) & {b"decltype"}:
            return False  # the type that it returns may depend on how a value is spelt
        inside = self._macros.closure(spellings(text[body.start : body.end]))
        return self.has_braces(body) and b"__label__" not in inside

    def has_braces(self, span: s.Span) -> bool:
        text = self._text(span)[span.start : span.end]
        return text.startswith(b"{") and text.endswith(b"}")

    def has_twins(self, function: s.Function) -> bool:
        cursor = self._symbols.cursor_of(function)
        return bool(cursor and cursor.is_external and (cursor.is_inline or cursor.template))

    def head(self, function: s.Function) -> s.Span | None:
        cursor, span = self._symbols.cursor_of(function), function.span
        if cursor is None or cursor.attributes() & _NEVER_INLINED:
            return None
        stream = tokens(self._text(span), span.start, span.end)
        first = next(stream, None)
        while first and first.text == b"template":
            first = _after_angles(stream)
        if first is None or not words(first.text) or first.text in (b"requires", b"extern"):
            return None
        return None if self._macros.named(first.text) else replace(span, start=first.start)

    def is_place(self, function: s.Function, span: s.Span, type: s.Type) -> bool:
        cursor = self._outermost(function, span)
        is_object = cursor and (cursor.kind in _PLACES or (cursor.kind == Kind.UNARY and cursor.unary_operator == "*"))
        return bool(cursor and is_object and same_type(self._type(cursor, type), type))

    def is_pointer(self, function: s.Function, span: s.Span, type: s.Type) -> bool:
        cursor = self._outermost(function, span)
        found = cursor and decayed(self._type(cursor, type))
        return bool(found and found.kind == "pointer" and found.element and same_type(found.element, type))

    def callee(self, call: s.Call) -> s.Span | None:
        span = call.span
        opening = next((each for each in tokens(self._text(span), span.start, span.end) if each.text == b"("), None)
        if opening is None:
            return None
        name = replace(span, end=opening.start)
        written = b"".join(each.text for each in tokens(self._text(span), name.start, name.end))
        is_plain = written.removeprefix(b"::").removeprefix(b"std::") == call.function.name.encode()
        return name if is_plain and not self._uses(name) else None

    def assigned(self, assignment: s.Assign) -> s.Span | None:
        span, after = assignment.span, assignment.target.span.end
        stream = tokens(self._text(span), after, span.end)
        sign = next((each for each in stream if each.text not in b")+-*/%&|^<>"), None)
        first = next(stream, None)
        if sign is None or sign.text != b"=" or first is None or self._macros.closure([first.text]) & {b"{"}:
            return None
        value = replace(span, start=first.start)
        return value if self._is_one_piece(value) else None

    def is_followed_by(self, span: s.Span, *expected: bytes) -> bool:
        found = list(islice(tokens(self._text(span), span.end), len(expected)))
        is_there = tuple(each.text for each in found) == expected
        return is_there and not any(self._macros.named(each) for each in expected)

    def swaps_in_place(self, swap: s.Function) -> bool:
        if not (cursor := self._symbols.cursor_of(swap)):
            return False
        swapped = cursor.type.parameters[0].canonical.pointee.canonical
        name = library_name(swapped.declaration) if swapped.kind == TypeKind.RECORD else None
        # The library's other classes may swap their parts with the user's functions.
        return bool(vector_element(swapped)) or (name in (None, "unique_ptr", "complex") and moves_in_place(swapped))

    @cached_property
    def _has_aliasing_types(self) -> bool:
        """An object that goes through a template loses the attributes of its typedef."""
        return any(b"may_alias" in self._places.text(file) for file in self._places.user_files)

    def _type(self, cursor: Cursor, expected: s.Type) -> s.Type:
        """libclang shows a parameter that was declared as an array as that array."""
        found = Types(self._places.unit, self._symbols.types).of(cursor.type)
        is_parameter = cursor.kind == Kind.NAME and (target := cursor.referenced) and target.kind == Kind.PARAMETER
        return decayed(found) if is_parameter and expected.kind == "pointer" else found

    def _outermost(self, function: s.Function, span: s.Span) -> Cursor | None:
        """The expression that is written as exactly this text."""
        if function not in self._written:
            found = self._written[function] = defaultdict(list)
            owner = self._symbols.cursor_of(function)
            for body in (each for each in (owner.children() if owner else ()) if each.kind == Kind.BLOCK):
                for cursor, _ in body.descendants(EXPRESSIONS):
                    found[self._places.span(cursor)].append(cursor)
        is_whole = self._is_one_piece(span) and self._has_whole_ends(span)
        return next((it for it in self._written[function][span] if not _is_silent(it)), None) if is_whole else None

    def _is_one_piece(self, span: s.Span) -> bool:
        """Whether it means the same as a macro's argument."""
        has_directives = self._places.directives_in(self._places.file(span.path), span.start, span.end)
        text = self._text(span)[span.start : span.end]
        moves_lines = b"\n" in text and b"__LINE__" in self._macros.closure(spellings(text))
        return bool(text) and not has_directives and not moves_lines and sum(it.nesting for it in tokens(text)) == 0

    def _has_whole_ends(self, span: s.Span) -> bool:
        """A macro may begin it, or be all of it, if that makes one operand which no operator around can split."""
        uses = self._uses(span)
        if uses and uses[-1].end >= span.end and uses[-1].start > span.start:
            return False
        if not uses or uses[0].start > span.start:
            return True
        if span.path != self._places.main or self._text(span)[: span.start].rstrip().endswith((b".", b"->", b"::")):
            return False
        expansion = self._expansion(uses[0])
        return expansion is not None and _is_postfix(expansion)

    def _uses(self, span: s.Span) -> list[Use]:
        return self._macros.uses_in(self._places.file(span.path), span.start, span.end)

    def _text(self, span: s.Span) -> bytes:
        return self._places.text(self._places.file(span.path))


def _is_silent(cursor: Cursor) -> bool:
    """Parentheses, an implicit conversion, or a copy that nobody wrote."""
    if cursor.kind != Kind.CALL:
        return cursor.kind in _SILENT
    return any(each.extent.same(cursor.extent) for each in islice(cursor.arguments, 1))


def _after_angles(stream: Iterator[Token]) -> Token | None:
    """What follows a template's parameters. None if a default argument might hold a comparison."""
    depth = 0
    for token in stream:
        if token.text == b"=":
            return None
        depth += (token.text == b"<") - (token.text == b">")
        if depth == 0:
            break
    return next(stream, None)


def _is_postfix(expansion: list[Token]) -> bool:
    """Whether it is a name or a group in parentheses, followed only by subscripts, members and a name's arguments."""
    shape, depth = b"", 0
    for token in expansion:
        if depth == 0:
            shape += b"n" if words(token.text) else token.text
        depth += token.nesting
        if depth < 0 or token.is_directive:
            return False
    rest = shape[2:] if shape.startswith(b"n(") else shape[1:]
    for suffix in (b".n(", b".n", b"->n(", b"->n", b"["):
        rest = rest.replace(suffix, b"")
    return depth == 0 and shape[:1] in (b"n", b"(") and not rest
