"""Join points that follow their code to where it is inserted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from loopwright.aspects.program import grafts
from loopwright.aspects.program.draft import Edit
from loopwright.aspects.program.file import SourceFile
from loopwright.source.written.tree import Node

if TYPE_CHECKING:
    from loopwright.aspects.points.written import Written


def moves_into(point: Written, host: SourceFile, edit: Edit) -> bool:
    """Let a join point that is in no file stand for its code in an edit. One that is in a file was only copied."""
    anchor = point.anchor
    file, node = anchor.file, anchor.node
    if anchor.promise or node is None or (node.is_declaration and node.facts.is_system):
        return False
    if file.frozen or _is_replaced(file, node):
        file, node = grafts.excerpt(file, node, takes_points=True)
    elif not file.is_fragment or file.graft or node is not file.top or _holds(file, host):
        return False
    return grafts.graft(file, host, edit)


def _is_replaced(file: SourceFile, node: Node) -> bool:
    covering = file.draft.covering(node)
    return covering is not None and not covering.respells


def _holds(piece: SourceFile, other: SourceFile) -> bool:
    return piece is other or (other.graft is not None and _holds(piece, other.graft.host))
