"""One `Variable` and one `Function` for each thing that a file declares."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Literal

from loopwright.source.flags import Dialect
from loopwright.source.kinds import FUNCTIONS, Kind, Storage, TypeKind
from loopwright.source.libclang import Cursor
from loopwright.source.places import Places
from loopwright.source.syntax import Definition, Function, Span, Type, Variable
from loopwright.source.templates import pattern_of
from loopwright.source.types import Types

_FRAMES = 8000
"""Enough to convert the deepest nesting that is modelled, however deep the caller already is."""
_BUILTIN = "__builtin_"
_REPLACEABLE = frozenset({"weak", "weakref", "ifunc", "naked"})


class Symbols:
    def __init__(
        self,
        places: Places,
        dialect: Dialect,
        define: Callable[[Symbols, Cursor], Definition | None],
        elsewhere: Callable[[Function, Cursor, Symbols], Function | None],
    ) -> None:
        """`elsewhere` finds the body of a function that this file only declares."""
        self._elsewhere = elsewhere
        self.places = places
        self.types = Types(places.unit)
        self._dialect = dialect
        self._define = define
        self._variables: dict[int, Variable] = {}
        self._functions: dict[int, Function] = {}
        self._listed: set[int] = set()
        self._cursors: dict[Variable | Function, Cursor] = {}
        self.redeclarations: dict[Variable, list[Span]] = defaultdict(list)
        """Where a block declares a global `extern`, which hides any local of that name from there on."""
        self._global_spellings: Counter[str] = Counter()

    def cursor_of(self, thing: Variable | Function) -> Cursor | None:
        """None if this file does not declare it."""
        return self._cursors.get(thing)

    def has_namesake(self, variable: Variable) -> bool:
        """Whether another global that has been met is spelt the same, as those of unnamed namespaces may be."""
        return self._global_spellings[variable.spelling] > 1

    def known_variable(self, declaration: Cursor) -> Variable | None:
        return self._variables.get(declaration.canonical.key)

    def variable(self, declaration: Cursor, type_: Type, spelling: str) -> Variable:
        first = declaration.canonical
        if first.key not in self._variables:
            register = declaration.storage == Storage.REGISTER
            span, is_own = self.places.span(first), declaration.is_thread_local
            variable = Variable(first.name, type_, _storage(declaration), span, spelling, register, is_own)
            self._variables[first.key], self._cursors[variable] = variable, first
            self._global_spellings[spelling] += variable.storage == "global"
        return self._variables[first.key]

    def stand_in(self, declaration: Cursor, type_: Type, spelling: str) -> Variable:
        """A variable for a name that is not one: a lambda's capture, or a structured binding."""
        variable = Variable(declaration.name, type_, "automatic", self.places.span(declaration), spelling)
        self._cursors[variable] = declaration
        return variable

    def listed_function(self, definition: Cursor) -> Function:
        """A function whose body is wanted even if calls to it cannot be inlined."""
        self._listed.add(definition.canonical.key)
        return self.function(definition)

    def lambda_from_inside(
        self, definition: Cursor, name: str, define: Callable[[Symbols, Cursor], Definition | None]
    ) -> Function:
        return Function(name, self.places.span(definition), False, cache(partial(self._convert, define, definition)))

    def function(self, declaration: Cursor) -> Function:
        key = declaration.canonical.key
        if key not in self._functions:
            cursor = declaration.definition or declaration
            inlinable = not (_is_variadic(cursor) or cursor.is_virtual or cursor.attributes() & _REPLACEABLE)
            pattern = None if cursor.location.in_system_header else pattern_of(cursor)
            function = Function(
                name=cursor.name.removeprefix(_BUILTIN),
                span=self._span(cursor, pattern),
                system=self._is_system(cursor),
                definition=cache(partial(self._definition, cursor, inlinable)),
                inlinable=inlinable,
                instantiation=cursor.template is not None and not self._is_written(cursor, pattern),
            )
            self._functions[key], self._cursors[function] = function, cursor
        return self._functions[key]

    def _span(self, function: Cursor, pattern: Cursor | None) -> Span:
        """An instantiation may lie at a mere declaration, and a template without the keyword starts nowhere."""
        return self.places.span(pattern if pattern and pattern.extent.start.raw else function)

    def _is_written(self, function: Cursor, pattern: Cursor | None) -> bool:
        """Whether it is an explicit specialisation: Clang lists those among a file's declarations."""
        declared = () if pattern else self.places.declarations(function.location.expansion()[0])
        return any(cursor.key == function.key for cursor in declared)

    def _definition(self, cursor: Cursor, inlinable: bool) -> Definition | None:
        if not inlinable and cursor.canonical.key not in self._listed:
            return None
        function = self.function(cursor)
        if not cursor.is_definition and not function.system and (found := self._elsewhere(function, cursor, self)):
            return found.definition()
        return self._convert(self._define, cursor)

    def _convert(self, define: Callable[[Symbols, Cursor], Definition | None], cursor: Cursor) -> Definition | None:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _FRAMES)
        try:
            return define(self, cursor)
        finally:
            sys.setrecursionlimit(limit)

    def _is_system(self, cursor: Cursor) -> bool:
        if cursor.name.startswith(_BUILTIN):
            return True
        if not self._dialect.builtins or cursor.name in self._dialect.not_builtin:
            return False
        if cursor.is_definition:
            return cursor.location.in_system_header
        first = cursor.canonical
        # Clang declares the library functions that it knows by itself, with a prototype, where they are first named.
        implicit = first.type.kind == TypeKind.PROTOTYPE and first.extent.start.raw == first.location.raw
        renamed = not cursor.location.in_system_header and any(c.kind == Kind.ASM_LABEL for c in cursor.children())
        return (first.location.in_system_header or (implicit and first.kind == Kind.FUNCTION)) and not renamed


def _is_variadic(function: Cursor) -> bool:
    return function.type.canonical.kind == TypeKind.PROTOTYPE and function.is_variadic


def _storage(declaration: Cursor) -> Literal["automatic", "static-local", "global"]:
    if not declaration.has_global_storage:
        return "automatic"
    local = declaration.parent.kind in FUNCTIONS and declaration.storage != Storage.EXTERN
    return "static-local" if local and not declaration.is_thread_local else "global"
