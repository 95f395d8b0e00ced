"""What a C file declares outside its functions, for those who include it in a file of their own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.source.flags import dialect
from loopwright.source.kinds import PREPROCESSING, Kind
from loopwright.source.libclang import ClangType, Cursor
from loopwright.source.parsing import read
from loopwright.source.places import Places
from loopwright.source.syntax import Type
from loopwright.source.types import Types

_NAMED = (Kind.FUNCTION, Kind.VARIABLE, Kind.TYPEDEF, Kind.ENUMERATOR, Kind.STRUCT, Kind.UNION, Kind.ENUM)


@dataclass(frozen=True)
class Declaration:
    name: str
    is_macro: bool
    is_users: bool
    header: Path | None
    """The header that holds it, if a second inclusion of that does nothing."""
    is_external: bool
    is_reference: bool
    """It names a function or a variable that another file may define."""


@dataclass(frozen=True)
class Parameter:
    name: str
    spelling: str
    value: Type
    """Its own type, or that of the elements which it points to."""
    is_pointer: bool
    has_rows: bool


@dataclass(frozen=True)
class Signature:
    where: str
    parameters: tuple[Parameter, ...]
    result: Type
    is_defined: bool


@dataclass(frozen=True)
class Declarations:
    names: tuple[Declaration, ...]
    functions: Mapping[str, Signature]
    """The user's."""


def declarations_in(path: Path, text: bytes, flags: Sequence[str], compiler: Sequence[str]) -> Declarations:
    """Raises `InputError` if the text cannot be parsed."""
    _, places = read(path, text, dialect(flags, compiler, "c"))
    types = Types(places.unit)
    names, functions = [], {}
    for cursor in _named(places.top_level):
        file, line, _ = cursor.location.expansion()
        if not file or not cursor.name.isidentifier():
            continue
        is_users, is_macro = not cursor.location.in_system_header, cursor.kind == Kind.MACRO_DEFINITION
        is_shared = not is_users or (file != places.unit.main_file and places.unit.is_guarded(file))
        is_external = cursor.kind in (Kind.FUNCTION, Kind.VARIABLE) and cursor.is_external
        is_reference = is_external and not cursor.definition
        header = places.real_path(file) if is_shared else None
        names.append(Declaration(cursor.name, is_macro, is_users, header, is_external, is_reference))
        if is_users and cursor.kind == Kind.FUNCTION and (cursor.is_definition or cursor.name not in functions):
            functions[cursor.name] = _signature(cursor, f"{_shown(places, file)}:{line}", types)
    return Declarations(tuple(names), functions)


def _shown(places: Places, file: int) -> Path:
    return places.main if file == places.unit.main_file else places.path(file)


def _named(cursors: Sequence[Cursor]) -> Iterator[Cursor]:
    """C puts the tags and the enumerators inside a struct at file scope too."""
    for cursor in cursors:
        if cursor.kind in _NAMED or cursor.kind == Kind.MACRO_DEFINITION:
            yield cursor
        if cursor.kind in (Kind.STRUCT, Kind.UNION, Kind.ENUM):
            yield from _named([each for each in cursor.children() if each.kind not in PREPROCESSING])


def _signature(function: Cursor, where: str, types: Types) -> Signature:
    parameters = tuple(_parameter(each.name, each.type, types) for each in function.arguments)
    return Signature(where, parameters, types.of(function.type.result), function.is_definition)


def _parameter(name: str, written: ClangType, types: Types) -> Parameter:
    value = types.of(written)
    is_pointer, has_rows = value.kind in ("pointer", "array"), False
    if is_pointer and value.element:
        value = value.element
    while value.kind == "array" and value.element:
        value, has_rows = value.element, True
    return Parameter(name, written.spelling, value, is_pointer, has_rows)
