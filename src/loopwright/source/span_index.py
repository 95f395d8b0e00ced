"""Finds what lies around a place without looking at everything in its file."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Generic, TypeVar

from loopwright.source.syntax import Span

T = TypeVar("T")


class SpanIndex(Generic[T]):
    def __init__(self, entries: Iterable[tuple[Span, T]]) -> None:
        self._entries: dict[Path, list[tuple[Span, T]]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: entry[0].start):
            self._entries[entry[0].path].append(entry)
        self._reaches = {path: [*accumulate((it.end for it, _ in some), max)] for path, some in self._entries.items()}

    def around(self, place: Span) -> list[T]:
        """Those whose spans hold the start of `place`, or end there. In source order."""
        entries, found = self._entries.get(place.path, []), []
        position = bisect_right(entries, place.start, key=lambda entry: entry[0].start) - 1
        while position >= 0 and self._reaches[place.path][position] >= place.start:
            span, value = entries[position]
            found += [value] if span.end >= place.start else []
            position -= 1
        return found[::-1]
