"""Whether text inserted before a statement can name a variable, and get that very variable."""

from __future__ import annotations

import sys
from pathlib import Path

from loopwright.source.cpp.sweeps import RESULT
from loopwright.source.kinds import FUNCTIONS
from loopwright.source.libclang import Cursor
from loopwright.source.macros import Macros
from loopwright.source.places import Places
from loopwright.source.pragmas import Pragmas
from loopwright.source.symbols import Symbols
from loopwright.source.syntax import Span, Variable
from loopwright.source.tokens import words


class Sight:
    def __init__(self, places: Places, macros: Macros, pragmas: Pragmas, symbols: Symbols) -> None:
        self._places = places
        self._macros = macros
        self._pragmas = pragmas
        self._symbols = symbols
        self._clauses: dict[Path, dict[bytes, int]] = {}

    def can_name(self, variable: Variable, place: Span, in_call: bool) -> bool:
        """`in_call` says that an inlined function uses it, where the statement itself may not."""
        declaration = self._symbols.cursor_of(variable)
        if declaration is None:
            return variable.spelling in ("this", RESULT)  # all others are made up, or belong to another source
        for word in words(variable.spelling.encode(errors="surrogateescape")):
            # Where the statement itself has the name, a macro of that name is either gone or expands to it.
            macros = self._macros.replacing(word, place)
            if any(variable.storage == "global" or word in self._macros.closure(it.body) for it in macros):
                return False
        if variable.storage != "global":
            return True
        if not self._places.precedes(variable.span, place) or self._symbols.has_namesake(variable):
            return False
        if any(it.path == place.path and it.start > place.start for it in self._symbols.redeclarations[variable]):
            return False
        if declaration.lexical_parent.kind in FUNCTIONS:
            return not in_call
        if not in_call:
            return True
        return not self._may_be_private(variable, place) and not self._may_be_incomplete(declaration, place)

    def _may_be_private(self, variable: Variable, place: Span) -> bool:
        """OpenMP's clauses act on the names in a construct's text, and not on those in the functions that it calls."""
        firsts = self._words_of_clauses(place.path)
        names = variable.name.encode(), b"default", b"unknown"
        return any(firsts[word] < place.start for word in names if word in firsts)

    def _words_of_clauses(self, path: Path) -> dict[bytes, int]:
        """Whatever a file's parallel directives may name, each with the offset of the first that does."""
        if path not in self._clauses:
            pragmas = self._pragmas.within(Span(path, 0, sys.maxsize, 1))
            acting = [it for it in pragmas if it.is_parallel and not it.is_declarative]
            self._clauses[path] = {
                word: it.offset
                for it in sorted(acting, key=lambda it: -it.offset)
                for word in self._macros.closure(map(str.encode, it.words))
            }
        return self._clauses[path]

    def _may_be_incomplete(self, declaration: Cursor, place: Span) -> bool:
        """The member of a class template is spelt with the template's arguments, which may be declared later."""
        arguments = (it.canonical.declaration for it in declaration.parent.type.template_arguments)
        named = (self._places.span(it) for it in arguments if it.location.raw)
        return not all(self._places.precedes(span, place) for span in named)
