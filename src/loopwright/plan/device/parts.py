"""Gives a thread a part of its own for each fixed element that it accumulates into."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from loopwright.ir.build import compare
from loopwright.ir.expr import Access, Array
from loopwright.ir.names import Names
from loopwright.ir.reduction import Reducer, reducer_of
from loopwright.ir.rewrite import replacement
from loopwright.ir.tree import Assign, Block, If, Loop, Node, loops, transformed


@dataclass(frozen=True)
class Part:
    target: Access
    reducer: Reducer
    own: Access

    @property
    def start(self) -> Assign:
        return Assign(self.own, self.reducer.identity)

    @property
    def finish(self) -> If:
        """Where nothing was accumulated, the target need not even exist."""
        identity = self.reducer.identity
        is_nan = identity.value != identity.value
        has_any = compare("==", self.own, self.own) if is_nan else compare("!=", self.own, identity)
        return If((Assign(self.target, self.reducer.combine(self.target, self.own)),), has_any)


def parts_of(loop: Loop, reduced: Collection[Array], names: Names) -> tuple[Loop, list[Part]]:
    """The loop as it accumulates into parts."""
    counters = {each.counter for each in loops((loop,))}
    parts: dict[tuple[Access, Reducer], Part] = {}

    def redirected(node: Node) -> Block:
        if not (isinstance(node, Assign) and node.target.array in reduced and (reducer := reducer_of(node))):
            return (node,)
        target = node.target
        if target.symbols & counters or target.indirections:
            return (node,)
        if (target, reducer) not in parts:
            own = Array(names.fresh(f"{target.array.label}_part"), target.type)[()]
            parts[target, reducer] = Part(target, reducer, own)
        return (node.with_expressions(replacement({target: parts[target, reducer].own})),)

    (summing,) = transformed((loop,), redirected)
    assert isinstance(summing, Loop)
    return summing, list(parts.values())
