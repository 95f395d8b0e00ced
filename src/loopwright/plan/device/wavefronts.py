"""Parallelism in loops that all carry dependences: the points of one diagonal do not depend on each other.

for i: for j: a[i][j] = f(a[i - 1][j], a[i][j - 1])   ->   for wave: for all i: j = wave - i; ...
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from loopwright.ir.expr import Poly, Symbol, total
from loopwright.ir.rewrite import substitution, with_rewritten_subscripts
from loopwright.plan.device.grids import Grid, in_grid_order
from loopwright.plan.locality import accesses_of, is_short
from loopwright.plan.nest import Nest
from loopwright.polyhedra.dependences import Row

STEEPEST = 4


@dataclass(frozen=True)
class Wavefront:
    loops: tuple[Symbol, ...]
    row: Row
    grid: Grid
    """All the loops but the last, whose counter follows from the wave."""


def wavefront_of(nest: Nest) -> Wavefront | None:
    """Through as many loops as possible, and as flat as possible."""
    for depth in (3, 2):
        loops = nest.common[:depth]
        if len(loops) < depth or any(is_short(nest.statements[0], each) for each in loops):
            continue
        *shared, last = loops
        for slopes in sorted(product(range(1, STEEPEST + 1), repeat=depth - 1), key=sum):
            lean = total(Poly.of(counter) * slope for counter, slope in zip(shared, slopes, strict=True))
            row = dict.fromkeys(nest.statements, lean + last)
            if any(each.can_be(row, ">") for each in nest.dependences if not each.commutes):
                continue
            if all(map(nest.within(row).is_free, shared)):
                along_wave = substitution({last: -lean})
                accesses = [with_rewritten_subscripts(each, along_wave) for each in accesses_of(nest.heavy)]
                return Wavefront(tuple(loops), row, Grid(in_grid_order(shared, nest, accesses)))
    return None
