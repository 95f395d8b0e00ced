"""Code for a team: its threads all run the same statements, but share the iterations of some loops.

    s = b[i]                           s = b[i]
    for j: s += a[i][j]        ->      part = 0; for its own j: part += a[i][j]; gather part; s += part
    y[i] = s                           if lane == 0: y[i] = s

So every thread has the same private values and takes the same branches, and only one of them stores.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loopwright.ir.build import holds
from loopwright.ir.expr import Poly
from loopwright.ir.names import Names
from loopwright.ir.reduction import reducer_of
from loopwright.ir.tasks import LANE, Gather, Wait
from loopwright.ir.tree import (
    Assign,
    Block,
    If,
    Loop,
    Node,
    Scope,
    Strategy,
    accesses,
    arrays,
    assignments,
    breaks_out,
    loops,
    writes,
)
from loopwright.plan.device.parts import parts_of
from loopwright.transforms.temporaries import is_live

IS_LEADER = holds(Poly.of(LANE), "==", 0)


def shared_loop(node: Node, others: Sequence[Node], may_regroup: bool) -> Node | None:
    """For a loop whose bounds depend on data, as a sparse row's do: the same for a team, if all it does is to sum."""
    if isinstance(node, If) and len(node.body) == 1 and not node.otherwise:
        inner = shared_loop(node.body[0], others, may_regroup)
        return replace(node, body=(inner,)) if inner else None
    if not isinstance(node, Loop) or breaks_out(node.body) or loops(node.body):
        return None
    reduced = []
    for array in arrays(writes(node.body)):
        is_own = array.temporary and not array.extents and not any(array.name in each.read for each in others)
        if is_own and not is_live(node.body, array, after=False):
            continue
        stores = [each for each in assignments(node.body) if each.target.array == array]
        reducers = set(map(reducer_of, stores))
        uses = [each for each in accesses((node,)) if each.array == array]
        is_fixed = not any(each.indirections or node.counter in each.symbols for each in uses)
        if None in reducers or len(reducers) > 1 or len(uses) > 2 * len(stores) or not is_fixed:
            return None
        if array.type.floating and not may_regroup:
            return None
        reduced.append(array)
    return replace(node, strategy=Strategy("team", frozenset(reduced))) if reduced else None


def for_team(block: Block, names: Names) -> Block:
    """`block` is all that the team runs."""
    return _Team(block, names).block(block)


class _Team:
    def __init__(self, whole: Block, names: Names) -> None:
        self._names, self._uses = names, Counter(each.array for each in accesses(whole))

    def block(self, block: Block) -> Block:
        nodes: list[Node] = []
        for node in (new for each in block for new in self._node(each)):
            if not (isinstance(node, Wait) and nodes and isinstance(nodes[-1], Wait)):
                nodes.append(node)
        return tuple(nodes)

    def _node(self, node: Node) -> Iterator[Node]:
        if isinstance(node, Assign) and not node.target.array.temporary:
            yield from self._alone(If((node,), IS_LEADER))
        elif isinstance(node, Loop) and node.strategy.kind == "team":
            yield from self._shared(node)
        else:
            yield node.with_blocks(self.block)

    def _shared(self, loop: Loop) -> Iterator[Node]:
        summing, parts = parts_of(loop, loop.strategy.reduced, self._names)
        nodes: list[Node] = [*(each.start for each in parts), *self._alone(summing)]
        for each in parts:
            nodes += [Gather(each.own, each.reducer, "team"), *self._finish(each.finish)]
        yield from (Scope(tuple(nodes), tuple(each.own.array for each in parts)),) if parts else nodes

    def _finish(self, finish: If) -> Iterator[Node]:
        (store,) = assignments(finish.body)
        return iter([finish]) if store.target.array.temporary else self._alone(If((finish,), IS_LEADER))

    def _alone(self, node: Node) -> Iterator[Node]:
        """With waits around it, if anything else uses what it stores."""
        own = Counter(each.array for each in accesses((node,)))
        stored = [each for each in arrays(writes((node,))) if not each.temporary]
        is_repeated = isinstance(node, Loop)  # The next time, another thread may get the same element.
        waits = [Wait()] * any(is_repeated or self._uses[each] > own[each] for each in stored)
        yield from (*waits, node, *waits)
