"""The jumps that cross the edge of a run of statements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from loopwright.aspects.rewriting.sites import Site
from loopwright.source.written.tree import CONTAINERS, FUNCTIONS, LOOPS, Node

_TARGETS = {
    "ReturnStmt": FUNCTIONS,
    "BreakStmt": LOOPS | {"SwitchStmt"},
    "ContinueStmt": LOOPS,
    "IndirectGotoStmt": FUNCTIONS,
}


def _nodes(members: Sequence[Node]) -> list[Node]:
    def enters(node: Node) -> bool:
        return node.kind != "LambdaExpr" and node.kind not in CONTAINERS

    return [node for member in members for node in (member, *member.descendants(enters))]


def _label_of(site: Site, jump: Node) -> str:
    """Empty if a macro hides it."""
    written = site.tokens(jump)
    return written[1].text.decode() if written[0].text == b"goto" else ""


def exits(site: Site, members: Sequence[Node]) -> Iterator[Node]:
    nodes = _nodes(members)
    inside, labels = set(nodes), {node.name for node in nodes if node.kind == "LabelStmt"}
    for node in nodes:
        is_outer = node.kind in _TARGETS and node.enclosing(_TARGETS[node.kind]) not in inside
        if is_outer or (node.kind == "GotoStmt" and _label_of(site, node) not in labels):
            yield node


def entries(site: Site, members: Sequence[Node]) -> Iterator[Node]:
    nodes = _nodes(members)
    inside, labels = set(nodes), {node.name for node in nodes if node.kind == "LabelStmt"}
    cases = (node for node in nodes if node.kind in ("CaseStmt", "DefaultStmt"))
    yield from (node for node in cases if node.enclosing({"SwitchStmt"}) not in inside)
    for node in site.function().node.descendants() if labels else ():
        is_entry = node.kind == "GotoStmt" and _label_of(site, node) in (*labels, "")
        if node not in inside and (is_entry or node.kind == "IndirectGotoStmt"):
            yield node
