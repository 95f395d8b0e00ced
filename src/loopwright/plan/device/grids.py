"""Which loops of a nest a device's threads share, and which of them goes to neighbouring threads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from loopwright.ir.expr import Access, Array, Symbol
from loopwright.plan.locality import accesses_of, constant_trips, is_short, movement
from loopwright.plan.nest import Nest

AXES = 3
WARP = 32


@dataclass(frozen=True)
class Grid:
    loops: tuple[Symbol, ...]
    """Neighbouring threads take the last."""
    reduced: frozenset[Array] = frozenset()
    """The arrays that several threads accumulate into."""


def grid_of(nest: Nest) -> Grid | None:
    """The parallel loops; where there are none, those that only accumulate."""
    long = [each for each in nest.common if not is_short(nest.statements[0], each)]
    accesses = accesses_of(nest.heavy)
    if free := [each for each in long if nest.is_free(each)]:
        return Grid(in_grid_order(free, nest, accesses))
    sums = {each: reduced for each in long if (reduced := nest.reduced_by(each)) is not None}
    loops = in_grid_order([each for each in sums if all(_can_sum(nest, it) for it in sums[each])], nest, accesses)
    return Grid(loops, frozenset().union(*(sums[each] for each in loops))) if loops else None


def in_grid_order(loops: Sequence[Symbol], nest: Nest, accesses: Sequence[Access]) -> tuple[Symbol, ...]:
    """The loop along which the accesses coalesce comes last. Of too many, the outermost stay with each thread."""

    def cost(counter: Symbol) -> int:
        is_narrow = (constant_trips(nest.statements[0], counter) or WARP) < WARP // 2
        return sum(movement(each, counter) for each in accesses) + 2 * is_narrow

    if not loops:
        return ()
    best = min(reversed(loops), key=cost)
    return (*(each for each in loops if each != best), best)[-AXES:]


def summed_by(nest: Nest, counter: Symbol) -> frozenset[Array] | None:
    """The arrays with fixed elements that the loop accumulates into; None if its iterations share anything else."""
    reduced = nest.reduced_by(counter)
    return None if reduced is None or any(map(nest.spreads_over, reduced)) else reduced


def _can_sum(nest: Nest, array: Array) -> bool:
    """Copies of a whole array start from one identity."""
    uses = (use for each in nest.statements for use in each.uses if use.access.array == array)
    return not nest.spreads_over(array) or len({use.reducer for use in uses if use.writes}) == 1
