"""Which data moves. An array goes up unless the kernel fills it before reading it, and only what is written comes back.

The run-time knows what is on the device already, and leaves out the copies that a hold makes needless.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from loopwright.ir.affine import is_affine, is_fixed
from loopwright.ir.build import TRUE
from loopwright.ir.context import Bounds, Context
from loopwright.ir.expr import Array, Expr, Poly, Symbol
from loopwright.ir.statement import Statement, Use
from loopwright.ir.tasks import OnHost, Transfer
from loopwright.ir.tree import Block, Node, accesses, arrays, walk, writes
from loopwright.plan.footprints import Footprint
from loopwright.plan.guard import Guard
from loopwright.plan.ranges import NOTHING, between, is_predictable, range_of
from loopwright.polyhedra.dataflow import Dataflow, is_certain
from loopwright.polyhedra.domains import Domains

MOST_AXES = 4


@dataclass(frozen=True)
class Mirror:
    """One of the program's arrays on the device, as `lw_array` describes it."""

    array: Array
    footprint: int
    """Its place among the guard's."""
    reads: bool
    inspected: bool
    writes: Expr
    filled: tuple[tuple[Poly, Expr], ...]
    """The stride and the range of each subscript, if the kernel writes exactly that box."""


def mirrors_of(
    guard: Guard, units: Sequence[Statement], on_host: Collection[Array], swapped: Array | None, domains: Domains
) -> list[Mirror]:
    """A routine that pivots may write anywhere in the `swapped` matrix, though no statement says so."""
    inspected = arrays(accesses(guard.inspector))
    mirrors = []
    for number, footprint in enumerate(guard.footprints):
        if (array := footprint.array) is None or (array.table and not footprint.rows):
            continue
        if array == swapped and not footprint.rows:
            mirrors.append(Mirror(array, number, True, array in inspected, footprint.offsets, ()))
            continue
        found = [(unit, use) for unit in units for use in unit.uses if use.access.array == array]
        stores = [use for _, use in found if use.writes]
        filled = () if array.table or array in on_host else _filled(stores, domains)
        flow = Dataflow(domains.space, units, 0)
        reads = not filled or not all(use.writes or flow.is_covered(unit, use) for unit, use in found)
        mirrors.append(Mirror(array, number, reads, array in inspected, _written(stores, footprint, domains), filled))
    return mirrors


def _written(stores: Sequence[Use], footprint: Footprint, domains: Domains) -> Expr:
    if not stores or footprint.rows:
        return NOTHING
    places = [(use.access.offset, use.context) for use in stores]
    return range_of(places, domains) if all(is_predictable(*each) for each in places) else footprint.offsets


def _filled(stores: Sequence[Use], domains: Domains) -> tuple[tuple[Poly, Expr], ...]:
    """The box that one store, or those of one loop body, are sure to fill, if the others stay inside.

    out[3 * i], out[3 * i + 1], out[3 * i + 2]  for i < n   ->   0 .. 3 * n - 1
    """
    if not all(is_affine(each, use.context.counters) for use in stores for each in use.access.subscripts):
        return ()
    images = [(use.context, use.access.subscripts) for use in stores]
    certain = [use for use in stores if is_certain(use) and len(use.access.subscripts) <= MOST_AXES]
    bodies = ((use.context, tuple(it.access for it in certain if it.context == use.context)) for use in certain)
    for context, together in dict.fromkeys([*bodies, *((use.context, (use.access,)) for use in certain)]):
        if domains.runs(context) != TRUE:
            continue
        by_axis = zip(*(each.subscripts for each in together), strict=True)
        ends = [_outermost([domains.extremes(each, context) for each in axis]) for axis in by_axis]
        if not all(is_fixed(end) for pair in ends for end in pair):
            continue
        box = Context(tuple(Bounds(Symbol(f"lw_axis{n}", "counter"), *pair) for n, pair in enumerate(ends)))
        whole = (box, [Poly.of(each) for each in box.counters])
        if domains.covers([(context, each.subscripts) for each in together], [whole]) and domains.covers(
            [whole], images
        ):
            return tuple((stride, between(*pair)) for stride, pair in zip(together[0].array.strides, ends, strict=True))
    return ()


def _outermost(ends: Sequence[tuple[Poly, Poly]]) -> tuple[Poly, Poly]:
    """Among those that lie a constant away from the first."""
    lows, highs = zip(*ends, strict=True)
    return min(lows, key=lambda it: (it - lows[0]).value or 0), max(highs, key=lambda it: (it - highs[0]).value or 0)


def used_on_host(tasks: Block) -> list[Array]:
    return arrays(each for node in walk(tasks) if isinstance(node, OnHost) for each in accesses(node.body))


def with_transfers(tasks: Block, buffers: Collection[Symbol]) -> Block:
    """Copies around the host's tasks, which are all outside the host's loops."""
    return tuple(_with_transfers(tasks, buffers))


def _with_transfers(tasks: Block, buffers: Collection[Symbol]) -> Iterator[Node]:
    stale: dict[Array, None] = {}
    for position, task in enumerate(tasks):
        if not isinstance(task, OnHost):
            stale |= dict.fromkeys(_may_write(task))
            yield task
            continue
        bases = {each.array.base for each in accesses(task.body)}  # Fields of one struct travel together.
        for array in [each for each in stale if each.base in bases]:
            del stale[array]
            yield Transfer(array, "host")
        yield task
        wanted = arrays(accesses(tuple(each for each in tasks[position:] if not isinstance(each, OnHost))))
        for array in arrays(writes(task.body)):
            if not array.temporary and (array.base not in buffers or array in wanted):
                yield Transfer(array, "device")


def _may_write(task: Node) -> Iterator[Array]:
    """The loops that stand in for a routine write all that it does."""
    return (each for each in arrays(writes((task,))) if not each.temporary)
