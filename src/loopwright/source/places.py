"""Clang's locations as spans of the files that the user wrote."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from loopwright.source.kinds import FUNCTIONS, PREPROCESSING, RECORDS, Kind
from loopwright.source.libclang import Cursor, Extent, Route, TranslationUnit
from loopwright.source.span_index import SpanIndex
from loopwright.source.syntax import Span
from loopwright.source.tokens import Token, directives, header_clauses, tokens

T = TypeVar("T")
_START = attrgetter("start")
_RECENT_SPANS = 4096
_EXPORTING = re.compile(rb"\b(?:constexpr|consteval|auto)\b")


class Places:
    def __init__(self, unit: TranslationUnit, path: Path) -> None:
        self.unit = unit
        self.main = path
        self._paths = {unit.main_file: path, 0: Path("<built-in>")}
        self._files = {path: unit.main_file}
        self._texts: dict[int, bytes] = {0: b""}
        self._real_paths: dict[int, Path] = {}
        self._directives: dict[int, list[Token]] = {}
        self._bodies: dict[int, SpanIndex[Span]] = {}
        self._recent: dict[tuple[int, int], Span] = {}
        self._use_ends: dict[tuple[int, int], int] = {}

    def path(self, file: int) -> Path:
        if file not in self._paths:
            self._paths[file] = Path(self.unit.file_name(file))
            self._files.setdefault(self._paths[file], file)
        return self._paths[file]

    def file(self, path: Path) -> int:
        return self._files.get(path, 0)

    def text(self, file: int) -> bytes:
        return self._remembered(self._texts, file, lambda: self.unit.contents(file))

    def real_path(self, file: int) -> Path:
        return self._remembered(self._real_paths, file, lambda: self.path(file).resolve())

    def line(self, file: int, offset: int) -> int:
        return self.unit.location(file, offset).expansion()[1]

    def directives(self, file: int) -> list[Token]:
        return self._remembered(self._directives, file, lambda: directives(self.text(file)))

    def directives_in(self, file: int, start: int, end: int) -> list[Token]:
        found = self.directives(file)
        return found[bisect_left(found, start, key=_START) : bisect_left(found, end, key=_START)]

    @staticmethod
    def _remembered(table: dict[int, T], file: int, compute: Callable[[], T]) -> T:
        if file not in table:
            table[file] = compute()
        return table[file]

    def is_live(self, file: int, offset: int) -> bool:
        """Whether Clang read this place, in any inclusion of its file."""
        starts, ends = self._skipped.get(file, ((), ()))
        return bisect_right(starts, offset) - bisect_right(ends, offset) < self._inclusions[file]

    @cached_property
    def _skipped(self) -> dict[int, tuple[Sequence[int], Sequence[int]]]:
        ranges = defaultdict(list)
        for file, start, end in self.unit.skipped():
            ranges[file].append((start, end))
        return {file: (sorted(a for a, _ in some), sorted(b for _, b in some)) for file, some in ranges.items()}

    @cached_property
    def _inclusions(self) -> Counter[int]:
        return Counter(file for file, _ in self._routes)

    @cached_property
    def _routes(self) -> list[tuple[int, Route]]:
        return self.unit.files()

    @cached_property
    def _first_route(self) -> dict[int, Route]:
        return dict(reversed(self._routes))

    @cached_property
    def _last_route(self) -> dict[int, Route]:
        return dict(sorted(self._routes))

    def is_rewritable(self, path: Path) -> bool:
        """Whether a file is the user's, has one meaning, and is read after the top of the main file."""
        file = self.file(path)
        return file in self.user_files and self._inclusions[file] == 1 and -1 not in self._first_route[file]

    def precedes(self, one: Span, other: Span) -> bool:
        """Whether the compiler has certainly read `one` by the time that it comes to `other`."""
        last = self._last_route.get(self.file(one.path), ())
        return (*last, one.start) < (*self._first_route.get(self.file(other.path), ()), other.start)

    @cached_property
    def top_level(self) -> list[Cursor]:
        return self.unit.root.children()

    def declarations(self, file: int) -> list[Cursor]:
        """What one of the user's files declares outside functions and templates, at any depth."""
        return self._declarations.get(file, [])

    @cached_property
    def _declarations(self) -> dict[int, list[Cursor]]:
        found = defaultdict(list)
        pending = [cursor for cursor in reversed(self.top_level) if cursor.kind not in PREPROCESSING]
        while pending:
            cursor = pending.pop()
            location = cursor.location
            file = location.expansion()[0]
            if file != self.unit.main_file and location.in_system_header:
                continue
            found[file].append(cursor)
            if cursor.kind in (*RECORDS, Kind.NAMESPACE, Kind.LINKAGE, Kind.UNEXPOSED_DECL, Kind.FRIEND):
                pending += reversed(cursor.children())
        return found

    def in_body(self, file: int, offset: int) -> bool:
        """Whether a place in a user's file is in a function's body, where nothing outside can depend on it."""

        def find() -> SpanIndex[Span]:
            functions = (c for c in self.declarations(file) if c.kind in FUNCTIONS and c.is_definition)
            # Other code can depend on a function's value in a constant expression, or on its deduced type.
            sealed = (c for c in functions if not _EXPORTING.search(self.text(file), *self._head(c)))
            blocks = (part for function in sealed for part in function.children() if part.kind == Kind.BLOCK)
            return SpanIndex((span, span) for span in map(self.span, blocks))

        around = self._remembered(self._bodies, file, find).around(Span(self.path(file), offset, offset, 0))
        return any(offset < body.end for body in around)

    def _head(self, function: Cursor) -> tuple[int, int]:
        return function.extent.start.expansion()[2], function.location.expansion()[2]

    @cached_property
    def user_files(self) -> list[int]:
        """The main file and the project's own headers."""
        return [file for file in self._inclusions if not self._is_system(file)]

    @cached_property
    def defines_tuples(self) -> bool:
        """Whether a class of the user's may choose its own parts for a structured binding."""
        return any(b"tuple_size" in self.text(file) for file in self.user_files)

    def _is_system(self, file: int) -> bool:
        return file != self.unit.main_file and self.unit.location(file, 0).in_system_header

    def in_main_file(self, cursor: Cursor) -> bool:
        return cursor.location.expansion()[0] == self.unit.main_file

    def span(self, cursor: Cursor) -> Span:
        """A third of all nodes are conversions, which have the text of their operands."""
        extent = cursor.extent
        key = extent.first, extent.last
        if (span := self._recent.get(key)) is None:
            if len(self._recent) >= _RECENT_SPANS:
                self._recent.clear()
            span = self._recent[key] = self._span_of(extent)
        return span

    def _span_of(self, extent: Extent) -> Span:
        file, line, start = extent.start.expansion()
        last = extent.end
        end_file, _, end = last.expansion()
        if last.in_macro:  # Clang stops short where the last token is a macro's argument
            end = self._end_of_use(end_file, end)
        return Span(self.path(file), start, max(start, end) if end_file == file else start, line)

    def _end_of_use(self, file: int, start: int) -> int:
        if (file, start) not in self._use_ends:
            use = self.unit.cursor_at(file, start)
            self._use_ends[file, start] = use.extent.end.expansion()[2] if use.kind == Kind.MACRO_USE else start
        return self._use_ends[file, start]

    def with_semicolon(self, span: Span) -> Span:
        following = next(tokens(self.text(self.file(span.path)), span.end), None)
        return replace(span, end=following.end) if following and following.text == b";" else span

    def clauses(self, statement: Cursor) -> list[bool] | None:
        """Which clauses of a `for` or an `if` are written, read from the macro's definition if a macro made it."""
        keyword = statement.token_at(statement.extent.start)
        if keyword is None:
            return None
        file, _, offset = keyword[1].expansion()
        return header_clauses(self.text(file), offset)
