"""Where macros are used in one file, and so where the nodes that they yield are written."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from loopwright.source.libclang import Extent
from loopwright.source.tokens import tokens
from loopwright.source.written.tree import Node, Stretch


@dataclass(eq=False)
class Use:
    start: int
    end: int
    text: bytes
    outer: Use | None

    @cached_property
    def name(self) -> str:
        return next(tokens(self.text, self.start)).text.decode(errors="replace")

    @cached_property
    def commas(self) -> list[int]:
        """Those between its arguments."""
        found, depth = [], 0
        for token in tokens(self.text, self.start, self.end):
            depth += (token.text == b"(") - (token.text == b")")
            found += [token.start] if depth == 1 and token.text == b"," else []
        return found


class Uses:
    def __init__(self, file: int, text: bytes, spans: Iterable[Stretch], base: int) -> None:
        """Clang numbers the places of a file in a row, from `base` on. That spares most questions to it."""
        self._base, self._size = base, len(text)
        self._file = file
        self._uses: list[Use] = []
        for start, end in sorted(set(spans)):
            outer = self._uses[-1] if self._uses else None
            while outer and outer.end <= start:
                outer = outer.outer
            self._uses.append(Use(start, end, text, outer))
        self._starts = [use.start for use in self._uses]
        self.starting = {use.start: use for use in self._uses}
        self.ending = {use.end: use for use in self._uses}

    def span(self, extent: Extent) -> Stretch | None:
        """The least text that yields all of it, if that is in this file."""
        start, end = extent.first - self._base, extent.last - self._base
        if 0 <= start <= end <= self._size:
            return Stretch(start, end)
        first, last = extent.start, extent.end
        (file, _, start), (end_file, _, end) = first.written(), last.written()
        if file != self._file or end_file != file:
            return None
        if not (first.in_macro or last.in_macro):
            return Stretch(start, max(start, end))
        if last.in_macro and end in self.starting:  # the last token comes from that macro's definition
            end = self.starting[end].end
        opening, closing = self._arguments_around(start), self._arguments_around(end)
        while opening and closing and opening[-1] == closing[-1] and start < end:
            del opening[-1], closing[-1]
        return Stretch(opening[-1][0].start if opening else start, closing[-1][0].end if closing else max(start, end))

    def _arguments_around(self, offset: int) -> list[tuple[Use, int]]:
        """From the inside out."""
        at = bisect_right(self._starts, offset)
        use, found = self._uses[at - 1] if at else None, []
        while use:
            if use.start < offset < use.end:
                found.append((use, bisect_right(use.commas, offset - 1)))
            use = use.outer
        return found

    def mark(self, parent: Node, first_tokens: dict[Node, int]) -> None:
        """Say of each child how it lies among macros. `first_tokens` tells apart the tokens of one expansion."""
        touching = [node for node in parent.children if node in first_tokens]
        if not touching:
            return
        for node in touching:
            if node.end > parent.end:  # it took the `;` after the macro's use for its own
                node.end, node.loose_end = parent.end, True
        for one, other in pairwise(touching):
            if other.start < one.end and not (one.is_declaration and parent.kind == "DeclStmt"):
                self._part(one, other)
        for node in touching:
            if around := self._arguments_around(node.start):
                node.argument_of = around[0][0].name
            opening, closing = self.starting.get(node.start), self.ending.get(node.end)
            node.macro = use.name if (use := opening or closing) else ""
            is_whole = node.span == parent.span and not (parent.naked or (parent.kind == "ExprStmt" and parent.role))
            if opening and node.start == parent.start:
                node.loose_start |= parent.loose_start or first_tokens[node] != first_tokens.get(parent)
            if closing and node.end == parent.end:
                node.loose_end |= parent.loose_end or is_whole or _closes(parent)

    def _part(self, one: Node, other: Node) -> None:
        """Neighbours overlap where one macro yields both, or uses an argument twice."""
        use = self.starting.get(other.start)
        is_repeat = one.span == other.span and one.kind == other.kind and self._arguments_around(one.start)
        if other.kind == "NullStmt" and not use:
            one.end = max((end for end in range(one.start, other.start + 1) if end in self.ending), default=one.end)
        elif use and not is_repeat and use.end <= one.end:
            one.end = use.end if one.is_statement else one.end
            one.loose_end, other.loose_start = one.end == use.end, True


def _closes(parent: Node) -> bool:
    """Whether its last token is its own."""
    if parent.kind == "CompoundStmt":
        return not parent.naked
    return parent.kind in ("ParenExpr", "CallExpr", "ArraySubscriptExpr", "InitListExpr", "DoStmt", "ReturnStmt")
