"""Spaces whose first dimension is the work-group, as Gaspard2 launches them.

over [16, 1000000], paving [[1], [16]]   ->   over [128, 125000], paving [[1], [128]]
"""

from dataclasses import replace

from loopwright.model.formula import STREAM, Formula
from loopwright.model.language import Repeated, Tiler


def can_reshape(task: Repeated) -> bool:
    """Whether, at any sizes, its first two dimensions are one run of repetitions, which may be cut anywhere."""
    if len(task.over) < 2 or task.delays or any(STREAM in Formula.of(each).names for each in task.over[:2]):
        return False
    pavings = (tiler.paving for tiler in task.tilers.values() if tiler.paving)
    steps = (pair for paving in pavings for pair in zip(paving[0], paving[1], strict=True))
    return all(Formula.of(step) * Formula.of(task.over[0]) == Formula.of(stride) for step, stride in steps)


def reshaped(task: Repeated, group: int) -> Repeated:
    """The group must divide the run. Sizes stay in the extents."""
    first, second, *rest = task.over

    def repaved(tiler: Tiler) -> Tiler:
        if not tiler.paving:
            return tiler
        step, _, *others = tiler.paving
        return replace(tiler, paving=[step, [(Formula.of(each) * group).extent for each in step], *others])

    over = [group, (Formula.of(first) * Formula.of(second) / group).extent, *rest]
    return replace(task, over=over, tilers={port: repaved(each) for port, each in task.tilers.items()})
