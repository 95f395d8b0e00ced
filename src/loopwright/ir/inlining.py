"""A loop's body as one statement, where the others only name values for it."""

from __future__ import annotations

from loopwright.ir.expr import Symbol
from loopwright.ir.rewrite import replacement
from loopwright.ir.tree import Assign, Block, Node, rewritten_block, walk

HEAVIEST = 1000
"""Each value that is used twice may double the size of the statement."""


def as_one_statement(body: Block, counters: set[Symbol]) -> Node | None:
    """None unless each earlier statement sets a scalar that is private to one iteration of the counters' loops."""
    *named, last = body
    for node in reversed(named):
        if not (isinstance(node, Assign) and node.target.array.temporary and counters <= node.target.symbols):
            return None
        changes_midway = last.blocks and node.read & last.written
        if node.target.array.extents or node.written & last.written or changes_midway:
            return None
        (last,) = rewritten_block((last,), replacement({node.target: node.value}))
        if any(expr.weight > HEAVIEST for each in walk((last,)) for expr in each.expressions):
            return None
    return last
