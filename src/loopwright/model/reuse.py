"""How often a repetition reads the same elements, which says whether a copy in local memory may pay."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import prod
from typing import NamedTuple

from loopwright.model.language import Model, Repeated
from loopwright.model.sizes import Sizes

MOST_READS = 1 << 18


class Row(NamedTuple):
    """What the repetitions with one first index read together."""

    reads: int
    distinct: int


class Reuse(NamedTuple):
    subject: str
    """`TASK.PORT`, with an input of the task that is repeated."""
    array: str
    mean: Fraction
    """The reads for each element of the array."""
    row: Row | None
    """If the space has rows, and their reads are few enough to follow."""


def reuses(model: Model, sizes: Sizes) -> Iterator[Reuse]:
    """For each input tiler of a model that has been checked. No size may be open."""
    for name in model.reachable():
        if isinstance(task := model.tasks[name], Repeated):
            inputs = model.tasks[task.repeat].inputs
            for port, tiler in ((port, it) for port, it in task.tilers.items() if port in inputs):
                shape, over, pattern = map(
                    sizes.values, (task.inputs[tiler.array].shape, task.over, inputs[port].shape)
                )
                _, paving, fitting = tiler.spelt_out(len(shape), over, pattern)
                steps = list(map(sizes.values, (*paving[1:], *fitting)))
                row = _row(shape, steps, (*over[1:], *pattern)) if over[1:] else None
                yield Reuse(f"{name}.{port}", tiler.array, Fraction(prod(over) * prod(pattern), prod(shape)), row)


def _row(shape: Sequence[int], steps: Sequence[Sequence[int]], counts: Sequence[int]) -> Row | None:
    if prod(counts) > MOST_READS:
        return None
    touched = {(0,) * len(shape)}
    for vector, count in zip(steps, counts, strict=True):
        touched = {
            tuple((start + n * step) % length for start, step, length in zip(element, vector, shape, strict=True))
            for element in touched
            for n in range(count)
        }
    return Row(prod(counts), len(touched))
