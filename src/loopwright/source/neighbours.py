"""The other sources of a program, where the bodies of external functions are looked up."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from loopwright.errors import InputError
from loopwright.source.kinds import FUNCTIONS, RECORDS, SCOPES, TypeKind
from loopwright.source.libclang import Cursor
from loopwright.source.obstacles import Obstacles
from loopwright.source.symbols import Symbols
from loopwright.source.syntax import Function, Type
from loopwright.source.types import decayed
from loopwright.source.unit import Directive, Instruction

Language = Literal["c", "c++"]
MOST_PARSED = 24
"""Each costs a run of Clang."""


@dataclass(frozen=True)
class Neighbour:
    symbols: Symbols
    obstacles: Obstacles


class Neighbours:
    """A source is parsed only once a loop calls a function whose name it holds."""

    def __init__(self, sources: Sequence[tuple[Path, Language]], read: Callable[[Path, Language], Neighbour]) -> None:
        self._sources = sources
        self._read = read
        self._parsed: dict[Path, Neighbour | None] = {}
        self._found: dict[Function, Function] = {}

    def stand_in(self, function: Function, declaration: Cursor, symbols: Symbols) -> Function | None:
        """The one definition that the linker will bind `declaration` to."""
        if not declaration.is_external or declaration.is_inline or declaration.template:
            return None
        name = re.compile(rb"\b%s\b" % re.escape(re.split(r"\W", function.name)[0].encode()))
        likely = [(path, language) for path, language in self._sources if name.search(_text(path))]
        found = [
            (neighbour, cursor)
            for neighbour in (self._open(*source) for source in likely if len(likely) <= MOST_PARSED)
            if neighbour
            for cursor in _definitions(neighbour.symbols, declaration)
        ]
        if len(found) != 1:
            return None
        ((neighbour, cursor),) = found
        mine = _signature(declaration, symbols)
        if mine is None or mine != _signature(cursor, neighbour.symbols):
            return None
        self._found[function] = neighbour.symbols.function(cursor)
        return self._found[function]

    def doubt(self, function: Function, own: Obstacles) -> str | None:
        function, home = self._home(function, own)
        return home.doubt(function)

    def instructions(self, function: Function, own: Obstacles) -> Sequence[Instruction]:
        function, home = self._home(function, own)
        return home.pragmas.instructions(function)

    def directives(self, function: Function, own: Obstacles) -> tuple[Directive, ...]:
        function, home = self._home(function, own)
        return home.directives(function).liftable

    def _home(self, function: Function, own: Obstacles) -> tuple[Function, Obstacles]:
        """Questions about a function are for the file that holds its body."""
        function = self._found.get(function, function)
        homes = (each for each in self._parsed.values() if each and each.symbols.cursor_of(function))
        return function, next((home.obstacles for home in homes), own)

    def _open(self, path: Path, language: Language) -> Neighbour | None:
        if path not in self._parsed:
            self._parsed[path] = None
            with suppress(InputError):  # reported when that file has its own turn
                self._parsed[path] = self._read(path, language)
        return self._parsed[path]


def _text(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _definitions(symbols: Symbols, wanted: Cursor) -> list[Cursor]:
    name, places = wanted.name, symbols.places
    named = (it for it in places.declarations(places.unit.main_file) if it.kind in FUNCTIONS and it.name == name)
    strong = (it for it in named if it.is_definition and it.is_external and not it.is_inline)
    return [it for it in strong if not _is_dependent(it) and it.symbol == wanted.symbol]


def _is_dependent(function: Cursor) -> bool:
    """Clang cannot name the symbol of a template's member."""
    scope = function.parent
    while scope.kind in RECORDS:
        scope = scope.parent
    return scope.kind not in SCOPES


def _signature(function: Cursor, symbols: Symbols) -> list[tuple[object, ...]] | None:
    """C's linker does not compare the types that two files give to a function."""
    type_ = function.type.canonical
    if type_.kind != TypeKind.PROTOTYPE:
        return None
    return [_shape(decayed(symbols.types.of(part))) for part in (type_.result, *type_.parameters)]


def _shape(type_: Type) -> tuple[object, ...]:
    fields = [(field.offset, _shape(field.type)) for field in type_.members() or ()]
    return type_.kind, type_.size, type_.signed, fields
