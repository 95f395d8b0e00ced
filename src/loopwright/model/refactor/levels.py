"""A repeated task, with its tilers spelt out as formulas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from loopwright.model.formula import ONE, STREAM, ZERO, Formula
from loopwright.model.language import Delay, Repeated, Tiler
from loopwright.model.refactor.algebra import Algebra, Column, UnknownOrderError, moved, written, zeros
from loopwright.model.refactor.draft import Draft


@dataclass(frozen=True)
class Tiling:
    """A tiler or a default link, with the shapes at both of its ends."""

    port: str
    array: str
    type: str
    is_output: bool
    is_default: bool
    shape: Column
    pattern: Column
    origin: Column
    paving: tuple[Column, ...]
    fitting: tuple[Column, ...]

    @property
    def tiler(self) -> Tiler:
        return Tiler(self.array, written(self.origin), [*map(written, self.paving)], [*map(written, self.fitting)])

    def span(self, axis: int, over: Column, algebra: Algebra) -> tuple[Formula, Formula]:
        """The least and the greatest index along an axis, before it wraps around."""
        steps = [column[axis] for column in (*self.paving, *self.fitting)]
        return algebra.span(self.origin[axis], zip(steps, (*over, *self.pattern), strict=True))

    def stays_inside(self, axis: int, over: Column, algebra: Algebra) -> bool:
        try:
            low, high = self.span(axis, over, algebra)
        except UnknownOrderError:
            return False
        return algebra.is_ordered(ZERO, low) and algebra.is_ordered(high + 1, self.shape[axis])

    def held(self, dimension: int, index: Formula) -> Tiling:
        """What every repetition would touch if this were its index along that dimension."""
        paving = tuple(zeros(len(it)) if n == dimension else it for n, it in enumerate(self.paving))
        return replace(self, origin=moved(self.origin, [self.paving[dimension]], [index]), paving=paving)


@dataclass(frozen=True)
class Level:
    name: str
    task: Repeated
    over: Column
    tilings: tuple[Tiling, ...]
    dependences: dict[str, Column]
    """By delayed input."""

    @staticmethod
    def of(draft: Draft, name: str) -> Level:
        task, column = draft.tasks[name], draft.algebra.column
        if not isinstance(task, Repeated):
            raise draft.refusal(f"`{name}` is not a repeated task")
        if task.condition:
            raise draft.refusal(f"`{name}` is a loop that ends on a condition")
        inner, tilings = draft.tasks[task.repeat], []
        for is_default, tilers in ((False, task.tilers), (True, task.defaults)):
            for port, tiler in tilers.items():
                array, pattern = task.ports[tiler.array], inner.ports[port].shape
                origin, paving, fitting = tiler.spelt_out(len(array.shape), task.over, pattern)
                ends = port, tiler.array, array.type, port in inner.outputs, is_default
                steps = tuple(map(column, paving)), tuple(map(column, fitting))
                tilings.append(Tiling(*ends, column(array.shape), column(pattern), column(origin), *steps))
        dependences = {port: column(delay.dependence) for port, delay in task.delays.items()}
        level = Level(name, task, column(task.over), tuple(tilings), dependences)
        return replace(level, tilings=tuple(map(level._at_its_edge, tilings)))

    @property
    def ordered(self) -> set[int]:
        """The dimensions that a delay runs along."""
        return {n for dependence in self.dependences.values() for n, step in enumerate(dependence) if step}

    def delays_of(self, port: str) -> list[str]:
        """The delayed inputs that a port is, or feeds."""
        return [name for name, delay in self.task.delays.items() if port in (name, delay.source)]

    def neighbour(self, port: str) -> tuple[int, int] | None:
        """The dimension and the step of a port's delays, if they all come from one next-door repetition."""
        steps = {(n, it.value) for name in self.delays_of(port) for n, it in enumerate(self.dependences[name]) if it}
        dimension, step = steps.pop()
        return (dimension, step) if not steps and step in (-1, 1) else None

    def _at_its_edge(self, tiling: Tiling) -> Tiling:
        """Only the first or the last repetitions use a default link, so its paving need not say how to get there."""
        if not tiling.is_default or not (neighbour := self.neighbour(tiling.port)):
            return tiling
        dimension, step = neighbour
        return tiling.held(dimension, self.over[dimension] - ONE if (step < 0) == tiling.is_output else ZERO)

    def delays(self, dependences: Iterable[Column]) -> dict[str, Delay]:
        """Its own, with other dependences."""
        pairs = zip(self.task.delays.items(), dependences, strict=True)
        return {port: replace(delay, dependence=written(dependence)) for (port, delay), dependence in pairs}


def links(tilings: Sequence[Tiling]) -> dict[str, Any]:
    """As arguments of `Repeated`."""
    return {
        "tilers": {it.port: it.tiler for it in tilings if not it.is_default},
        "defaults": {it.port: it.tiler for it in tilings if it.is_default},
    }


def divided(draft: Draft, level: Level, factors: Sequence[int]) -> Column:
    """The space of a level's tiles. At sizes that the factors do not divide, the model no longer checks."""
    if len(factors) != len(level.over):
        space = ", ".join(map(str, level.task.over))
        raise draft.refusal(f"it repeats over [{space}], and needs one factor for each dimension, not {len(factors)}")
    if min(factors, default=1) < 1 or max(factors, default=1) == 1:
        raise draft.refusal("each factor must be at least 1, and one must be more")
    for text, extent, factor in zip(level.task.over, level.over, factors, strict=True):
        if (now := draft.algebra.now(extent)) % factor and STREAM not in extent.names:
            raise draft.refusal(f"{factor} does not divide {text}{f', which is {now}' * isinstance(text, str)}")
    return tuple(extent / factor for extent, factor in zip(level.over, factors, strict=True))
