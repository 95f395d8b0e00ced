"""How often a repetition reads the same elements, which says whether a copy in local memory pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from loopwright.model.formula import product
from loopwright.model.language import Model, Repeated, Vector
from loopwright.model.sizes import Sizes, mistake

WORTH_A_COPY = 2
"""The least reuse at which an array goes to local memory."""
MOST_READS = 1 << 20


@dataclass(frozen=True)
class GroupReads:
    """What one work-group reads through one tiler."""

    reads: int
    distinct: int
    along: tuple[int, ...]
    """The dimensions of the pattern that reach new elements. The others only reach those of other items."""
    share: int
    """The elements that each item copies, if it copies its pattern along those dimensions."""


def reuse(task: Repeated, port: str, model: Model, sizes: Sizes) -> Fraction:
    """The reads of the tiler of this input for each element of its array, with open sizes at the model's values."""
    array, pattern = _shapes(task, port, model)
    reads, elements = product(sizes.formulas([*task.over, *pattern])), product(sizes.formulas(array))
    if (ratio := (reads / elements).number) is None:
        usual = Sizes(model)
        ratio = (reads / elements).given({name: usual.formula(name) for name in reads.names | elements.names}).number
    assert ratio is not None
    return ratio


def group_reads(task: Repeated, port: str, model: Model, sizes: Sizes, between: int = 0) -> GroupReads:
    """For groups that each take one index of dimension `between` of the repetition, and all of the others."""
    array, pattern = map(sizes.values, _shapes(task, port, model))
    items = [1 if n == between else extent for n, extent in enumerate(sizes.values(task.over))]
    if (reads := prod(items) * prod(pattern)) > MOST_READS:
        raise mistake(task.where, f"a group reads `{port}` {reads} times, and at most {MOST_READS} can be followed")
    _, paving, fitting = task.tilers[port].spelt_out(len(array), task.over, pattern)
    touched = {(0,) * len(array)}
    for vector, extent in zip(paving, items, strict=True):
        touched = _swept(touched, sizes.values(vector), extent, array)
    along = []
    for n, (vector, extent) in enumerate(zip(fitting, pattern, strict=True)):
        # A vector that adds nothing maps the set onto itself, and so every later set too: nothing is missed.
        if len(wider := _swept(touched, sizes.values(vector), extent, array)) > len(touched):
            touched = wider
            along.append(n)
    return GroupReads(reads, len(touched), tuple(along), prod(pattern[n] for n in along))


def _shapes(task: Repeated, port: str, model: Model) -> tuple[Vector, Vector]:
    return task.inputs[task.tilers[port].array].shape, model.tasks[task.repeat].inputs[port].shape


def _swept(
    elements: set[tuple[int, ...]], vector: Sequence[int], extent: int, shape: Sequence[int]
) -> set[tuple[int, ...]]:
    return {
        tuple((start + n * step) % length for start, step, length in zip(element, vector, shape, strict=True))
        for element in elements
        for n in range(extent)
    }
