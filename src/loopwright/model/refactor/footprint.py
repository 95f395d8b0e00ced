"""The macro-pattern: a small array that holds all that a block of repetitions touches."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import permutations

from loopwright.model.formula import ONE, ZERO, Formula
from loopwright.model.refactor.algebra import Algebra, Column, moved, ratio
from loopwright.model.refactor.levels import Tiling


@dataclass(frozen=True)
class _Run:
    """One axis of a macro-pattern: evenly spaced elements of the array."""

    step: Column
    length: Formula
    start: Formula
    """Where the tiler's origin is in it."""
    strides: dict[int, Formula]
    """For the dimensions of the repetition, and then of the pattern, that move along it."""


def split(tiling: Tiling, block: Column, name: str, algebra: Algebra) -> tuple[Tiling, Tiling]:
    """A tiling that takes the macro-pattern `name` from the array, with no paving yet, and one over that.

    Dimensions that run along one line share an axis. So 4 patterns of 11, 8 apart, make 35 elements and not 4 by 11.
    """
    moves = enumerate(zip((*tiling.paving, *tiling.fitting), (*block, *tiling.pattern), strict=True))
    runs = [_Run(step, extent, ZERO, {n: ONE}) for n, (step, extent) in moves if any(step) and extent != ONE]
    while joins := [(a, b, both) for a, b in permutations(runs, 2) if (both := _joined(a, b, tiling, algebra))]:
        fine, coarse, both = joins[0]
        runs = [both, *(it for it in runs if it not in (fine, coarse))]
    runs.sort(key=lambda run: [-abs(algebra.now(it)) for it in run.step])
    shape, steps = tuple(it.length for it in runs), tuple(it.step for it in runs)
    corner = moved(tiling.origin, steps, [-it.start for it in runs])
    strides = [tuple(it.strides.get(n, ZERO) for it in runs) for n in range(len(block) + len(tiling.pattern))]
    outer = replace(tiling, port=name, is_default=False, pattern=shape, origin=corner, paving=(), fitting=steps)
    origin = tuple(it.start for it in runs)
    paving, fitting = tuple(strides[: len(block)]), tuple(strides[len(block) :])
    return outer, replace(tiling, array=name, shape=shape, origin=origin, paving=paving, fitting=fitting)


def _joined(fine: _Run, coarse: _Run, tiling: Tiling, algebra: Algebra) -> _Run | None:
    """Copies of the fine run must lie end to end, or in an input they may overlap."""
    if (stride := ratio(coarse.step, fine.step)) is None:
        return None
    is_backward = algebra.now(stride) < 0
    distance = -stride if is_backward else stride
    overlaps = distance.value is not None and algebra.now(distance) <= algebra.now(fine.length)
    if distance != fine.length and (tiling.is_output or not overlaps):
        return None
    growth = distance * (coarse.length - 1)
    start = fine.start + stride * coarse.start + (growth if is_backward else ZERO)
    strides = fine.strides | {n: it * stride for n, it in coarse.strides.items()}
    return _Run(fine.step, fine.length + growth, start, strides)
