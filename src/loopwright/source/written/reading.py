"""Parses a source, and gives the tree of it and of each header of the user's that it includes."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from loopwright.errors import InputError
from loopwright.source.flags import dialect
from loopwright.source.kinds import Kind
from loopwright.source.libclang import Cursor
from loopwright.source.parsing import read
from loopwright.source.written.building import Tree
from loopwright.source.written.tree import Stretch

Language = Literal["c", "c++"]


class Inclusion(NamedTuple):
    """Of one of the user's headers. Paths are real ones."""

    includer: Path
    span: Stretch
    spelling: str
    header: Path


class Reading:
    def __init__(
        self,
        path: Path,
        texts: Mapping[Path, bytes],
        flags: Sequence[str],
        compiler: Sequence[str],
        language: Language,
    ) -> None:
        """`texts` stand in for the files on disk, and `path` is among them. Errors are `InputError`s."""
        how = dialect(flags, compiler, language)
        here = "" if path.is_absolute() else f"{Path.cwd()}{os.sep}"
        whole = {each.absolute(): text for each, text in texts.items()}  # or Clang misses a file that is on no disk
        try:
            _, self._places = read(path.absolute(), texts[path], replace(how, headers={**how.headers, **whole}))
        except InputError as error:
            raise InputError(str(error).removeprefix(here)) from None
        self.predefined = how.predefined
        self._files = {self._places.real_path(file): file for file in self._places.user_files}
        self.paths = {real: Path(str(self._places.path(file)).removeprefix(here)) for real, file in self._files.items()}
        """The user's files, by their real paths."""

    def tree(self, real_path: Path, text: bytes) -> Tree:
        file = self._files[real_path]
        cursors = self._top_level[file]
        extents = (cursor.extent for cursor in cursors if cursor.kind == Kind.MACRO_USE)
        uses = [Stretch(extent.start.written()[2], extent.end.written()[2]) for extent in extents]
        return Tree(self._places, file, text, cursors, uses, is_c="__cplusplus" not in self.predefined)

    @cached_property
    def macros(self) -> frozenset[bytes]:
        """The names of those that the user's files define."""
        cursors = (cursor for some in self._top_level.values() for cursor in some)
        return frozenset(os.fsencode(cursor.name) for cursor in cursors if cursor.kind == Kind.MACRO_DEFINITION)

    def declares(self, name: str) -> bool:
        """Whether it or any header, the system's too, has this name outside functions and namespaces."""
        return any(cursor.name == name for cursor in self._places.top_level)

    def inclusions(self) -> list[Inclusion]:
        """Headers are told by their paths, since Clang has a handle for each way of spelling one."""
        return [
            Inclusion(path, Stretch(it.extent.start.written()[2], it.extent.end.written()[2]), it.name, header)
            for path, file in self._files.items()
            for it in self._top_level[file]
            if it.kind == Kind.INCLUSION and (header := self._places.real_path(it.included_file)) in self._files
        ]

    @cached_property
    def _top_level(self) -> dict[int, list[Cursor]]:
        found, wanted = defaultdict(list), set(self._files.values())
        for cursor in self._places.top_level:
            if (file := cursor.location.expansion()[0]) in wanted:
                found[file].append(cursor)
        return found
