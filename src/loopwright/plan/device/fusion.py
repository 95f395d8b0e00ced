"""Joins neighbouring loops over one range into one launch, where each iteration needs only its namesake.

for all i: r[i] -= a * q[i]                    s = 0
s = 0                                   ->     for all i: r[i] -= a * q[i]; s += r[i] * r[i]
for all i: s += r[i] * r[i]
"""

from __future__ import annotations

from dataclasses import replace

from loopwright.ir.rewrite import replacement
from loopwright.ir.tree import Assign, Block, Loop, Node, accesses, assignments, loops, rewritten_block, writes
from loopwright.plan.device.shared import scatters, shared_loops

LARGEST_BODY = 16


def with_loops_fused(block: Block) -> Block:
    nodes: list[Node] = []
    for node in block:
        start = len(nodes)
        while start and isinstance(nodes[start - 1], Assign):
            start -= 1
        first, between = nodes[start - 1] if start else None, nodes[start:]
        if first and all(are_apart(first, each) for each in between) and (fused := _fused(first, node)):
            nodes[start - 1 :] = [*between, fused]
        else:
            nodes.append(node)
    return tuple(nodes)


def are_apart(first: Node, second: Node) -> bool:
    """Whether they may run in either order."""
    return first.written.isdisjoint(second.read | second.written) and second.written.isdisjoint(first.read)


def _fused(first: Node, second: Node) -> Loop | None:
    """The second has no loops inside, so it suits teams as well as threads."""
    if not (isinstance(first, Loop) and isinstance(second, Loop) and _is_line(first) and _is_line(second)):
        return None
    if (first.lower, first.upper) != (second.lower, second.upper) or loops(second.body) or second.strategy.axis:
        return None
    added = rewritten_block(second.body, replacement({second.counter: first.counter}))
    changed = {each.array for each in writes(first.body + added)}
    for array in changed & {each.array for each in accesses(first.body)} & {each.array for each in accesses(added)}:
        element, *others = {each for each in accesses(first.body + added) if each.array == array}
        slope = element.offset.slope(first.counter)
        is_own = {each for each in element.symbols if each.role == "counter"} == {first.counter}
        if others or element.indirections or not (is_own and slope and slope.value):
            return None
    if len(assignments(first.body + added)) > LARGEST_BODY:
        return None
    reduced = first.strategy.reduced | second.strategy.reduced
    return replace(first, body=first.body + added, strategy=replace(first.strategy, reduced=reduced))


def _is_line(loop: Loop) -> bool:
    """Whether it is the one loop of a grid, and accumulates into fixed elements at most."""
    return loop.strategy.kind == "grid" and not shared_loops(loop.body) and not scatters(loop)
