"""Ways through the statements of a function."""

from __future__ import annotations

from itertools import takewhile

from loopwright.aspects.program.file import SourceFile
from loopwright.source.written.tree import FUNCTIONS, LOOPS, RECORDS, Node

_AGGREGATES = LOOPS | {"CompoundStmt", "IfStmt", "SwitchStmt", "CXXTryStmt", "CXXCatchStmt"}


def is_one_use(node: Node) -> bool:
    """Whether a statement is all made by one use of a macro."""
    has_own_text = any(it.kind == "CompoundStmt" and not it.macro and not it.argument_of for it in node.children)
    return bool(node.macro) and not has_own_text and all(it.macro or it.argument_of for it in node.children)


def simple_statements(top: Node) -> list[Node]:
    """Those at any depth that hold no others, the clauses of loops included. A macro's use counts as one."""
    found: list[Node] = []
    for node in top.descendants(
        lambda it: not (it.is_statement and it.kind in _AGGREGATES and is_one_use(it) and not it.naked)
    ):
        is_simple = node.kind not in _AGGREGATES or (is_one_use(node) and not node.naked)
        is_written = not (node.repeats or node.loose_start) and node.enclosing(("CompoundStmt",)) is not None
        if node.is_statement and is_simple and is_written and not (node.parent and node.parent.kind in RECORDS):
            found.append(node)
    return found


def own_nodes(top: Node, kinds: frozenset[str]) -> list[Node]:
    """Those at any depth, but not in a lambda or a local class."""
    nodes = top.descendants(lambda node: node.kind not in ("LambdaExpr", *FUNCTIONS))
    return [node for node in nodes if node.kind in kinds and not node.repeats]


def rank_among(file: SourceFile, node: Node, kinds: frozenset[str]) -> list[int]:
    """Its number among those of these kinds at its level, after the numbers of those around it."""
    path = []
    for each in takewhile(lambda it: it.kind not in FUNCTIONS, (node, *node.ancestors())):
        if each.kind in kinds:
            outer = each.enclosing(kinds | FUNCTIONS)
            if (outer, kinds) not in file.remembered:
                level = outer.descendants(lambda it: it.kind not in kinds) if outer else [each]
                peers = (it for it in level if it.kind in kinds and not it.repeats)
                file.remembered[outer, kinds] = {it: number for number, it in enumerate(peers, 1)}
            path.append(file.remembered[outer, kinds].get(each, 1))
    return path[::-1]
