"""Carries the join points of a file over to its next parse."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING

from loopwright.aspects.program.anchors import Anchor, severed
from loopwright.aspects.program.draft import Draft, Edit, Layer, Shift
from loopwright.source.written.tree import Key, Node, Stretch

if TYPE_CHECKING:
    from loopwright.aspects.program.file import SourceFile

REPLACED = "this code was replaced by an earlier action"
_START = attrgetter("start")


def move_anchors(file: SourceFile, shift: Shift | None) -> None:
    """While the file still has its old tree. Without `shift`, its text has not changed."""
    anchors, file.anchors, lost = file.anchors, {}, []
    for key, anchor in anchors.items():
        offset = shift.byte(key.offset) if shift and key != file.root.key else key.offset
        if offset is None:
            lost.append(anchor)
            continue
        if offset != key.offset:
            anchor.key = key = Key(offset, key.tag, key.ordinal)
        anchor.node, file.anchors[key] = None, anchor
        if anchor.tails and shift:
            anchor.tails = _moved(anchor.tails, shift)
    bury(file, lost)


def _moved(tails: dict[str, Edit | int], shift: Shift) -> dict[str, Edit | int]:
    moved: dict[str, Edit | int] = {}
    for side, tail in tails.items():
        if isinstance(tail, Edit) and tail in shift.placed:
            moved[side] = shift.placed[tail].end
        elif isinstance(tail, int) and (last := shift.byte(tail - 1)) is not None:
            moved[side] = last + 1
    return moved


def bury(file: SourceFile, anchors: list[Anchor]) -> None:
    """Those whose text is gone keep a copy of it, which can be read and not changed."""
    copies: dict[Node, Node] = {}
    grave = file.fragment(file.draft.superseded(), REPLACED)
    nodes = {anchor: anchor.node or file.find(anchor.key) or Node("Stmt", 0, 0) for anchor in anchors}
    for anchor, node in sorted(nodes.items(), key=lambda pair: pair[1].start - pair[1].end):
        anchor.file, anchor.node = grave, copies.get(node) or severed(node, copies)
        anchor.promise, anchor.tails = None, None
        grave.anchors[anchor.node.key] = anchor


def take_grafts(file: SourceFile) -> None:
    """The join points of the grafted pieces become promises of the file's own."""
    grafts, file.grafts = file.grafts, []
    for graft in grafts:
        for anchor, promise in list(graft.promises()) if file.draft.holds(graft.edit) else ():
            anchor.file, anchor.node, anchor.promise, anchor.tails = file, None, promise, None
            file.promised.append(anchor)
        pieces = [graft.piece]
        for piece in pieces:
            piece.graft, piece.frozen = None, REPLACED
            pieces += [each.piece for each in piece.grafts]


def keep_promises(file: SourceFile, shift: Shift) -> None:
    """Once the file has its new tree."""
    promised, file.promised = file.promised, []
    for anchor in promised:
        assert anchor.promise
        edit, offset, accepts, skips, last = anchor.promise
        placed = shift.placed.get(edit)
        is_wrap = edit.layer == Layer.OWN and edit.owner.end > edit.end
        nodes = _starting_in(file.root, Stretch(placed.start + offset, placed.end + is_wrap)) if placed else iter(())
        if placed is None or (node := next(islice(filter(accepts, nodes), skips, None), None)) is None:
            break_promise(file, anchor)
            continue
        anchor.promise, anchor.node, anchor.key = None, node, node.key
        if last is not None and placed.start + last >= node.end:
            anchor.tails = {"after": placed.start + last + 1}
        if (first := file.anchors.setdefault(node.key, anchor)) is not anchor and anchor.point:
            first.point, anchor.point.anchor = first.point or anchor.point, first


def break_promise(file: SourceFile, anchor: Anchor) -> None:
    assert anchor.promise
    text = anchor.promise.edit.text.strip()
    anchor.promise, anchor.node = None, Node("Stmt", 0, len(text))
    anchor.file = file.fragment(Draft(text), "this code is no longer in the program")


def _starting_in(root: Node, span: Stretch) -> Iterator[Node]:
    """In the order written."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node is not root and span.start <= node.start < span.end:
            yield node
        first = max(bisect_right(node.children, span.start - 1, key=_START) - 1, 0)
        last = bisect_right(node.children, span.end - 1, key=_START)
        pending += (child for child in reversed(node.children[first:last]) if child.end > span.start)
