"""Includes the users' files in one, so that their functions can be inlined, and keeps their names apart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from loopwright.errors import InputError
from loopwright.ir.names import Names
from loopwright.model.code import Unit, declarations_in_text, declarations_of
from loopwright.source.declarations import Declaration

SYSTEM = [f"#include <{name}.h>" for name in ("stdint", "stdio", "stdlib")]


class Includes:
    """A name that two files declare is renamed in the later one, and a file's own macros end with it."""

    def __init__(self, units: Iterable[Unit], place: Callable[[Path], str], ours: Iterable[str]) -> None:
        found = {unit: declarations_of(unit).names for unit in units}
        system = declarations_in_text("\n".join(SYSTEM)).names
        everything = [*system, *(each for names in found.values() for each in names)]
        self.names = Names([*ours, "main", *(each.name for each in everything)])
        self._claimed = {*ours, "main", *(each.name for each in everything if not each.is_users)}
        self._lasting_macros: set[str] = set()
        self._spellings: dict[tuple[Path | Unit, str], str] = {}
        self._renamed: dict[Unit, dict[str, str]] = {}
        lines = [line for unit, names in found.items() for line in self._included(unit, names, place(unit.file))]
        self.lines = [*lines, *SYSTEM]

    def spelling(self, unit: Unit, name: str) -> str:
        return self._renamed[unit].get(name, name)

    def _included(self, unit: Unit, declared: Iterable[Declaration], path: str) -> Iterator[str]:
        if '"' in path or not path.isprintable():
            raise InputError(f"C cannot include a file with the name {path!r}")
        users = [each for each in declared if each.is_users]
        own = [each for each in users if not (each.is_macro or each.is_reference)]
        renamed = {each.name: new for each in own if (new := self._spelling(each, unit)) != each.name}
        self._renamed[unit] = renamed
        defined = {name: value if sign else "1" for name, sign, value in (it.partition("=") for it in unit.definitions)}
        macros = [each.name for each in users if each.is_macro and not each.header]
        passing = list(dict.fromkeys([*macros, *(name.partition("(")[0] for name in defined), *renamed]))
        hidden = [name for name in passing if name in self._lasting_macros]
        self._lasting_macros |= {each.name for each in users if each.is_macro and each.header}
        yield from (line for name in hidden for line in (f'#pragma push_macro("{name}")', f"#undef {name}"))
        yield from (f"#define {name} {value}" for name, value in (defined | renamed).items())
        yield f'#include "{path}"'
        yield from (f"#undef {name}" for name in passing)
        yield from (f'#pragma pop_macro("{name}")' for name in hidden)

    def _spelling(self, declaration: Declaration, unit: Unit) -> str:
        name = declaration.name
        if (key := (declaration.header or unit, name)) not in self._spellings:
            self._spellings[key] = self.names.fresh(name) if name in self._claimed else name
            self._claimed.add(name)
        return self._spellings[key]
