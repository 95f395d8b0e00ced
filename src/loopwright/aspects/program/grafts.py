"""Pieces of code that are in no file: new code, copies, and what was taken out.

A piece is a small `SourceFile` with a tree of its own, and is never parsed. Inserting it *grafts* it onto the edit that
holds its text. Until the host settles, an edit to the piece rewrites that text, so a script can go on building what
does not parse yet. Then its join points move to the real nodes.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from loopwright.aspects.program import lines
from loopwright.aspects.program.anchors import Anchor, Known, Promise, severed
from loopwright.aspects.program.draft import Edit, Shift
from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.program import Program
from loopwright.source.written.tree import NOTES, Node, Stretch

_NOWHERE = Path("<new code>")
_SOLID = re.compile(rb"[!-~]")
"""What no layout or encoding changes."""


def literal(
    program: Program, kind: str, code: str, name: str = "", known: Known | None = None
) -> tuple[SourceFile, Node]:
    """A node without children for some text. Its name is the first such word there."""
    text = code.encode()
    node = Node(kind, 0, len(text), name, known)
    if name and (word := re.search(rb"(?<![\w$])%s(?![\w$])" % re.escape(name.encode()), text)):
        node.name_span = Stretch(*word.span())
    piece = SourceFile(program, _NOWHERE, text, "c++" if program.is_cxx else "c")
    piece.top = node
    return piece, node


def part(role: str, kind: str, start: int, code: str) -> Node:
    """A child for the node of a `literal`."""
    node = Node(kind, start, start + len(code.encode()))
    node.role = role
    return node


def excerpt(file: SourceFile, node: Node, *, takes_points: bool = False) -> tuple[SourceFile, Node]:
    """A copy of a node with its edits. If it was replaced, those are the edits that it had by then."""
    copies: dict[Node, Node] = {}
    piece = file.fragment(file.draft_of(node).copy(node))
    piece.top = severed(node, copies)
    for old, new in copies.items() if takes_points else ():
        if anchor := file.anchors.pop(old.key, None):
            anchor.file, anchor.node, anchor.tails = piece, new, None
            piece.anchors[new.key] = anchor
    return piece, piece.top


@dataclass(eq=False)
class Graft:
    piece: SourceFile
    host: SourceFile
    edit: Edit
    before: bytes
    after: bytes
    """What the edit holds around the piece."""

    def refresh(self) -> None:
        indent = self.before.rpartition(b"\n")[2] if b"\n" in self.before else self.after.rpartition(b"\n")[2]
        margin = indent.decode() if not indent.strip() else ""
        code = lines.indented(self.piece.decoded(self.piece.woven()), margin)
        follows = self.after + self.host.text[self.edit.end : self.edit.end + 2]
        code += f"\n{margin}" * (lines.ends_its_line(code) and not follows.startswith((b"\n", b"\r")))
        self.edit.text = self.before + self.host.encoded(f"\n{margin}" * code.startswith("#") + code) + self.after
        self.host.draft.touch(self.edit)

    def promises(self) -> Iterator[tuple[Anchor, Promise]]:
        """Where each join point of the piece, and of those grafted onto it, is in the edit's text."""
        text, shift = self.piece.applied()
        found = [pair for anchor in self.piece.anchors.values() if (pair := self._own_promise(anchor, shift))]
        for graft in self.piece.grafts:
            if placed := shift.placed.get(graft.edit):
                found += [(anchor, _moved(it, placed.start.__add__)) for anchor, it in graft.promises()]
        inside = [match.start() for match in _SOLID.finditer(text)]
        outside = [match.start() for match in _SOLID.finditer(self.edit.text, len(self.before))]
        for anchor, promise in found:
            if bisect_left(inside, promise.offset) < len(inside):
                moved = _moved(promise, lambda at: outside[min(bisect_left(inside, at), len(inside) - 1)])
                yield anchor, moved._replace(edit=self.edit)

    def _own_promise(self, anchor: Anchor, shift: Shift) -> tuple[Anchor, Promise] | None:
        """With offsets in the piece's woven text."""
        old = anchor.node
        if old is None or (start := shift.byte(old.start)) is None:
            return None
        accepts = partial(_may_be, old)
        twins = sum(node.start == old.start and accepts(node) for node in old.ancestors())
        later = (anchor.tails or {}).get("after")
        if isinstance(later, Edit) and later in shift.placed:
            last: int | None = shift.placed[later].start + len(later.text.rstrip()) - 1
        else:
            last = shift.byte(old.end - 1) if old.kind == "Stmt" else None
        return anchor, Promise(self.edit, start, accepts, twins, last)


def _moved(promise: Promise, move: Callable[[int], int]) -> Promise:
    return promise._replace(offset=move(promise.offset), last=None if promise.last is None else move(promise.last))


def graft(piece: SourceFile, host: SourceFile, edit: Edit) -> bool:
    """Say whether the edit's text holds the piece."""
    if (held := _place_in(edit.text, piece.woven().strip())) is None:
        return False
    piece.graft = Graft(piece, host, edit, edit.text[: held.start], edit.text[held.end :])
    piece.draft.on_change = piece.graft.refresh
    host.grafts.append(piece.graft)
    return True


def _place_in(text: bytes, code: bytes) -> Stretch | None:
    """Whatever its layout there."""
    if code and (at := text.rfind(code)) >= 0:
        return Stretch(at, at + len(code))
    wanted = b"".join(_SOLID.findall(code))
    if not wanted or (at := b"".join(_SOLID.findall(text)).rfind(wanted)) < 0:
        return None
    places = list(islice(_SOLID.finditer(text), at, at + len(wanted)))
    return Stretch(places[0].start(), len(text) - len(text[places[-1].end() :].lstrip(bytes(range(128, 256)))))


def _may_be(old: Node, node: Node) -> bool:
    """Whether a parsed node can be what a piece's node stood for. A bare `Stmt`, `Decl` or `Expr` is any text."""
    if old.kind in ("Stmt", "Decl"):
        is_wrapper = node.kind == "DeclStmt" and (old.kind == "Decl" or node.enclosing({"CompoundStmt"}) is None)
        return not (node.naked or node.is_expression or is_wrapper)
    if old.is_expression:
        return node.kind == old.kind or (node.is_expression and not old.children)
    return node.naked == old.naked and (node.kind == old.kind or (node.kind in NOTES and old.kind in NOTES))
