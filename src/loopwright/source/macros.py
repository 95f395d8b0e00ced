"""The macros that a file defines and uses, from Clang's record of preprocessing."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from loopwright.source.kinds import Kind
from loopwright.source.libclang import Cursor
from loopwright.source.places import Places
from loopwright.source.syntax import Span
from loopwright.source.tokens import Token, spellings, tokens


class Use(NamedTuple):
    """A macro's name in a file, with its arguments."""

    start: int
    end: int


class Macro(NamedTuple):
    name: bytes
    parameters: tuple[bytes, ...] | None
    body: tuple[bytes, ...]
    users: bool
    """Defined by the user's files or flags."""

    @property
    def mentions(self) -> set[bytes]:
        return set(self.body) - set(self.parameters or ())

    @property
    def directive(self) -> bytes:
        parameters = b"" if self.parameters is None else b"(%s)" % b" ".join(self.parameters)
        return b"#define %s%s %s" % (self.name, parameters, b" ".join(self.body))


class Macros:
    def __init__(self, places: Places, top_level: Sequence[Cursor]) -> None:
        self._places = places
        self._record = [cursor for cursor in top_level if cursor.kind in (Kind.MACRO_DEFINITION, Kind.MACRO_USE)]
        self._macros: dict[int, Macro] = {}
        self._undefs: dict[int, dict[bytes, list[Token]]] = {}
        self._uses: dict[int, list[Use]] = {}

    @cached_property
    def _definitions(self) -> dict[bytes, list[int]]:
        """For each name, where in the record it is defined."""
        found = defaultdict(list)
        for index, cursor in enumerate(self._record):
            if cursor.kind == Kind.MACRO_DEFINITION:
                found[cursor.name.encode(errors="surrogateescape")].append(index)
        return dict(found)

    def _macro(self, index: int) -> Macro:
        if index not in self._macros:
            cursor = self._record[index]
            (name, *body), is_function_like = cursor.macro()
            parameters = None
            if is_function_like and b")" in body:
                parameters, body = tuple(body[1 : body.index(b")")]), body[body.index(b")") + 1 :]
            self._macros[index] = Macro(name, parameters, tuple(body), not cursor.location.in_system_header)
        return self._macros[index]

    def named(self, name: bytes) -> list[Macro]:
        return [self._macro(index) for index in self._definitions.get(name, ())]

    def replacing(self, name: bytes, place: Span | None = None) -> list[Macro]:
        """The definitions, before `place` if one is given, that would turn `name` alone into something else."""
        indices = self._definitions.get(name, ())
        active = (index for index in indices if not place or self._may_hold(name, self._record[index], place))
        return [macro for macro in map(self._macro, active) if macro.parameters is None and macro.body != (name,)]

    def _may_hold(self, name: bytes, definition: Cursor, place: Span) -> bool:
        defined, file = self._places.span(definition), self._places.file(place.path)
        if self._places.precedes(place, defined):
            return False
        for directive in reversed(self._undefinitions(file).get(name, ())):
            if directive.start < place.start and self._places.is_live(file, directive.start):
                is_restored = b"pop_macro" in self._places.text(file)
                return is_restored or not self._places.precedes(defined, replace(place, start=directive.start))
        return True

    def _undefinitions(self, file: int) -> dict[bytes, list[Token]]:
        if file not in self._undefs:
            found = self._undefs[file] = {}
            for directive in self._places.directives(file):
                match spellings(directive.text)[1:] if b"undef" in directive.text else None:
                    case [b"undef", bytes(name)]:
                        found.setdefault(name, []).append(directive)
        return self._undefs[file]

    def closure(self, spellings: Iterable[bytes]) -> set[bytes]:
        """`spellings`, and every token that any definition of any macro among them could bring in, short of pasting."""
        found = set(spellings)
        pending = [word for word in found if word in self._definitions]
        while pending:
            for macro in self.named(pending.pop()):
                new = macro.mentions - found
                pending += [word for word in new if word in self._definitions]
                found |= new
        return found

    def brought_in(self, words: Iterable[bytes]) -> set[bytes]:
        return self.closure(word for name in set(words) for macro in self.named(name) for word in macro.mentions)

    @cached_property
    def _all_uses(self) -> dict[int, list[tuple[Use, int]]]:
        """By file, with their places in the record, and including those in arguments and directives."""
        found: dict[int, list[tuple[Use, int]]] = {file: [] for file in self._places.user_files}
        for index, cursor in enumerate(self._record):
            if cursor.kind == Kind.MACRO_USE and (start := cursor.location.written())[0] in found:
                found[start[0]].append((Use(start[2], cursor.extent.end.written()[2]), index))
        return {file: sorted(uses) for file, uses in found.items()}

    def uses(self, file: int) -> list[Use]:
        """The outermost uses outside directives in one of the user's files, in order."""
        if file not in self._uses:
            self._uses[file] = self._outermost(file)
        return self._uses[file]

    def _outermost(self, file: int) -> list[Use]:
        text, directives = self._places.text(file), self._places.directives(file)
        starts = [directive.start for directive in directives]
        found: list[Use] = []
        for use, _ in self._all_uses[file]:
            before = bisect_right(starts, use.start)
            if (before and use.start < directives[before - 1].end) or (found and use.start < found[-1].end):
                continue
            if text[use.start : use.end] == b"_Pragma":  # recorded without its argument
                use = Use(use.start, next((t.end for t in tokens(text, use.end) if t.text == b")"), use.end))
            found.append(use)
        return found

    def uses_in(self, file: int, start: int, end: int) -> list[Use]:
        """The outermost uses that overlap a range of a file."""
        uses = self.uses(file)
        first = bisect_right(uses, start, key=lambda use: use.end)
        return uses[first : bisect_left(uses, end, key=lambda use: use.start)]

    def expanded_in(self, file: int, start: int, end: int) -> list[Macro]:
        """The definitions that a range of a file relies on, at any depth, in order of appearance."""
        text, uses = self._places.text(file), self._all_uses.get(file, [])
        first, last = (bisect_left(uses, offset, key=lambda entry: entry[0].start) for offset in (start, end))
        pending = [(next(tokens(text, use.start)).text, at) for use, at in uses[first:last]]
        found: dict[int, Macro] = {}
        for name, at in pending:  # grows on the way
            index = max((index for index in self._definitions.get(name, ()) if index < at), default=None)
            if index is not None and index not in found:
                found[index] = self._macro(index)
                pending += [(word, at) for word in sorted(found[index].mentions)]
        return list(found.values())
