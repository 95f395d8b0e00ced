"""From a nest of shared loops to its launch, and to what must run before and after for its sums.

No floating-point sum uses an atomic operation, so the same grid always gives the same bits.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from loopwright.ir.build import extremum, holds, index, select
from loopwright.ir.expr import ONE, ZERO, Access, Array, Call, Expr, Poly, Symbol
from loopwright.ir.names import Names
from loopwright.ir.reduction import Reducer, reducer_of
from loopwright.ir.rewrite import replacement, rewritten
from loopwright.ir.tasks import GROUP_NUMBER, IS_ALONE, PLACE_IN_GROUP, THREAD_NUMBER, AtomicAdd, Gather, Launch
from loopwright.ir.tree import (
    Assign,
    Block,
    If,
    Let,
    Loop,
    Node,
    Scope,
    Strategy,
    accesses,
    assignments,
    transformed,
)
from loopwright.ir.types import GRID, LONG, POINTER
from loopwright.options import Choices
from loopwright.plan.device.jamming import jammed
from loopwright.plan.device.parts import Part, parts_of
from loopwright.plan.device.shared import length_along, loops_around, shared_loops, team_loops, usual_length
from loopwright.plan.device.shared_tiles import in_shared_tiles
from loopwright.plan.device.teams import IS_LEADER, for_team
from loopwright.plan.locality import Movement, movement
from loopwright.transforms.promotion import with_elements_in_scalars
from loopwright.transforms.storage import Buffer

MOST_GROUPS, MOST_SUMMING_GROUPS = 1 << 22, 8192
MOST_COPIES, LARGEST_COPIES = 1 << 14, 1 << 24
"""Of an array that threads accumulate into; and the elements of all its copies together."""
ATOMIC_COPIES = 64
PLENTY = 1 << 15
"""Iterations that fill a device without teams."""
USUAL_ROW = 16


@dataclass(frozen=True)
class Extent:
    low: Poly
    length: Poly


@dataclass
class Launcher:
    names: Names
    choices: Choices
    extent_of: Callable[[Array], Extent]
    buffers: list[Buffer] = field(default_factory=list)
    sizes: list[Let] = field(default_factory=list)
    steps: list[tuple[str, Loop]] = field(default_factory=list)
    """What `explain` says of each nest."""

    def launched(self, nest: Loop) -> Block:
        """Whatever in the result is not a launch is for one team to run."""
        nest, parts = parts_of(nest, nest.strategy.reduced, self.names)
        nest = _also_reducing(nest, parts)
        before: Block = ()
        after: Block = ()
        most_threads: Poly | None = None
        for array in sorted(nest.strategy.reduced, key=lambda each: each.name):
            if copies := self._copies(nest, array):
                nest, before, after = copies.nest, before + copies.clearing, after + copies.merging
                if copies.threads:
                    most_threads = extremum("min", most_threads or copies.threads, copies.threads)
        body, grid = self._shaped(nest, is_plain=not after, most=MOST_SUMMING_GROUPS if parts else MOST_GROUPS)
        if most_threads:
            grid = Call("lw_narrowed", (grid, index(most_threads)), GRID)
        if not parts:
            return (*before, Launch(body, grid), *after)
        named = Symbol(self.names.fresh("grid"), "parameter", GRID)
        groups = Symbol(self.names.fresh("groups"), "parameter")
        sums = [self._summed(each, groups, team_loops(body)) for each in parts]
        starts, stores = (each.start for each in parts), (node for store, _ in sums for node in store)
        body = (Scope((*starts, *body, *stores), tuple(each.own.array for each in parts)),)
        lets = Let(named, grid), Let(groups, Call("lw_groups_in", (named,), LONG))
        return (*before, *lets, Launch(body, named), *after, *(finish for _, finish in sums))

    def _shaped(self, nest: Loop, is_plain: bool, most: int) -> tuple[Block, Expr]:
        nest = _with_body(nest, lambda body: with_elements_in_scalars(body, self.names) if is_plain else body)
        group = self.choices.group
        if teams := team_loops((nest,)):
            self.steps += [(f"group({group}) does not apply: the teams decide the shape", nest)] * bool(group)
            length, y, z = self._length(nest, teams), length_along(1, nest), length_along(2, nest)
            return (If((nest,), IS_ALONE, for_team((nest,), self.names)),), Call(
                "lw_teams", (length, index(y), index(z), index(most)), GRID
            )
        may_tile = is_plain and self.choices.tiles and self.choices.registers and not nest.strategy.reduced
        if may_tile and self.choices.local and (tiled := in_shared_tiles(nest, self.names)):
            self.steps.append(("each group keeps tiles of the operands in local memory", nest))
            self.steps += [(f"group({group}) does not apply: the tiles decide the shape", nest)] * bool(group)
            (threads,) = tiled[0].blocks[0]
            assert isinstance(threads, Loop)
            return tiled, Call("lw_tiles", tuple(index(length_along(axis, threads)) for axis in range(3)), GRID)
        if is_plain and self.choices.registers:
            nest = jammed(nest, self.names)
        counts = (index(length_along(axis, nest)) for axis in range(3))
        if group:
            self.steps.append((f"a group has {group} threads", nest))
            return (nest,), Call("lw_spread_in", (index(group), *counts, index(most)), GRID)
        return (nest,), Call("lw_spread", (*counts, index(most)), GRID)

    def _length(self, nest: Loop, teams: list[Loop]) -> Expr:
        """Of a typical loop that a team shares. Where neighbours coalesce better without one, a team has one thread."""
        loop, around = teams[0], loops_around(teams[0], nest)
        moving = [each for each in accesses(loop.body) if loop.counter in each.symbols and not each.array.temporary]
        if loop.lower.reads or loop.upper.reads:
            stream = next((each for each in moving if each.offset.slope(loop.counter) == ONE), None)
            if stream is None:
                return index(USUAL_ROW)
            rows = extremum("max", length_along(1, nest) * length_along(2, nest), ONE)
            return Call("lw_quotient", (index(self.extent_of(stream.array).length), index(rows)), LONG)
        length = usual_length(loop, nest)
        if length.reads:
            return index(USUAL_ROW)
        row = next(each for each in reversed(around) if each.strategy.kind == "grid")
        along, across = (sum(movement(each, it.counter) == Movement.FAR for each in moving) for it in (loop, row))
        return (
            select(holds(length_along(1, nest), ">=", PLENTY), index(1), index(length))
            if across < along
            else index(length)
        )

    # Sums into fixed elements: each group leaves one part, and one team then adds those.

    def _summed(self, part: Part, groups: Symbol, teams: list[Loop]) -> tuple[Block, Node]:
        parts = self._buffer(f"{part.target.array.label}_parts", part.target, Poly.of(MOST_SUMMING_GROUPS))
        once = (Assign(part.own, select(IS_LEADER, part.own, part.reducer.identity)),) if teams else ()
        store = If((Assign(parts[Poly.of(GROUP_NUMBER),], part.own),), holds(Poly.of(PLACE_IN_GROUP), "==", 0))
        group = self._counter("group")
        adding = Assign(part.own, part.reducer.combine(part.own, parts[Poly.of(group),]))
        total = Loop(
            (adding,), group, ZERO, Poly.of(groups) - 1, strategy=Strategy("team", frozenset([part.own.array]))
        )
        finish = Scope((part.start, total, part.finish), (part.own.array,))
        return (*once, Gather(part.own, part.reducer, "group"), store), finish

    # Sums into elements that vary: integers go to a few copies atomically, and the rest to a copy for each thread.

    def _copies(self, nest: Loop, array: Array) -> _Copies | None:
        stores = [each for each in assignments((nest,)) if each.target.array == array and reducer_of(each)]
        if not stores:
            return None
        reducer, extent = reducer_of(stores[0]), self.extent_of(stores[0].target.array)
        assert reducer
        is_atomic = reducer.op == "+" and array.type.kind == "int" and array.type.size >= 4
        fitting = Call("lw_quotient", (index(LARGEST_COPIES), index(extremum("max", extent.length, ONE))), LONG)
        most = extremum("min", Poly.of(fitting), Poly.of(ATOMIC_COPIES if is_atomic else MOST_COPIES))
        count = self.size(f"{array.label}_copies", index(extremum("max", most, ONE)))
        copies = self._buffer(f"{array.label}_copies", stores[0].target, count * extent.length)
        own = Poly.of(Call("lw_remainder", (GROUP_NUMBER, index(count)), LONG) if is_atomic else THREAD_NUMBER)

        def redirected(node: Node) -> Block:
            if node not in stores:
                return (node,)
            assert isinstance(node, Assign)
            place = copies[own * extent.length + node.target.offset - extent.low,]
            value = rewritten(node.value, replacement({node.target: reducer.identity if is_atomic else place}))
            return ((AtomicAdd if is_atomic else Assign)(place, value, node.span),)

        summing = replace(nest, body=transformed(nest.body, redirected))
        element = self._counter("element")
        clearing = _over(element, count * extent.length, Assign(copies[Poly.of(element),], reducer.identity))
        flat = replace(stores[0].target.array, strides=(ONE,))
        merging = self._merging(flat, copies, reducer, extent, count)
        return _Copies(summing, self.launched(clearing), self.launched(merging), None if is_atomic else count)

    def _merging(self, array: Array, copies: Array, reducer: Reducer, extent: Extent, count: Poly) -> Loop:
        element, copy = self._counter("element"), self._counter("copy")
        own = Array(self.names.fresh(f"{array.label}_sum"), array.type)[()]
        part = Part(array[extent.low + element,], reducer, own)
        adding = Assign(own, reducer.combine(own, copies[Poly.of(copy) * extent.length + element,]))
        total = Loop((adding,), copy, ZERO, count - 1, strategy=Strategy("team", frozenset([own.array])))
        return _over(element, extent.length, Scope((part.start, total, part.finish), (own.array,)), axis=1)

    def _buffer(self, label: str, like: Access, length: Poly) -> Array:
        base = Symbol(self.names.fresh(label), "parameter", POINTER)
        self.buffers.append(Buffer(base, (length, Poly.of(like.type.size))))
        return Array(base.name, like.type, base, (ONE,), label=like.array.label)

    def _counter(self, name: str) -> Symbol:
        return Symbol(self.names.fresh(name), "counter")

    def size(self, label: str, value: Expr) -> Poly:
        """A parameter that is defined once the guard has passed."""
        self.sizes.append(Let(Symbol(self.names.fresh(label), "parameter", value.type), value))
        return Poly.of(self.sizes[-1].symbol)


@dataclass(frozen=True)
class _Copies:
    nest: Loop
    clearing: Block
    merging: Block
    threads: Poly | None
    """The most that the launch may have."""


def _over(counter: Symbol, count: Poly, node: Node, axis: int = 0) -> Loop:
    return Loop((node,), counter, ZERO, count - 1, strategy=Strategy("grid", axis=axis))


def _also_reducing(nest: Loop, parts: list[Part]) -> Loop:
    """Teams now accumulate into the thread's parts."""
    own = frozenset(each.own.array for each in parts)

    def widened(node: Node) -> Block:
        if isinstance(node, Loop) and node.strategy.kind == "team":
            return (replace(node, strategy=replace(node.strategy, reduced=node.strategy.reduced | own)),)
        return (node,)

    return replace(nest, body=transformed(nest.body, widened))


def _with_body(nest: Loop, change: Callable[[Block], Block]) -> Loop:
    """With the body of each innermost shared loop changed."""

    def changed(node: Node) -> Block:
        is_last = isinstance(node, Loop) and node.strategy.kind == "grid" and not shared_loops(node.body)
        return (node.with_blocks(change) if is_last else node,)

    (result,) = transformed((nest,), changed)
    assert isinstance(result, Loop)
    return result
