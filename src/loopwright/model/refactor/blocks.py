"""A block of a task's repetitions, as a task of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from loopwright.model.formula import ONE, STREAM
from loopwright.model.language import Port, Repeated
from loopwright.model.refactor.algebra import Column, moved, written, zeros
from loopwright.model.refactor.draft import Draft, unused
from loopwright.model.refactor.footprint import split
from loopwright.model.refactor.levels import Level, Tiling, links


@dataclass
class Block:
    """Its repetition `j`, in outer repetition `R`, is the level's `first + shifts * R + j`."""

    draft: Draft
    level: Level
    over: Column
    first: Column
    shifts: Sequence[Column]
    inner: list[Tiling] = field(default_factory=list)

    def take(self, tiling: Tiling) -> Tiling:
        """Gives the block a port for a tiling's macro-pattern, and returns the outer tiling of that port."""
        if tiling.is_default and tiling.is_output and not self.level.neighbour(tiling.port):
            raise self.draft.refusal(f"`{self.level.name}` stores `{tiling.port}` after a delay of more than one step")
        shifted = replace(tiling, origin=moved(tiling.origin, tiling.paving, self.first))
        outer, inner = split(shifted, self.over, self.port_name(tiling.port), self.draft.algebra)
        self.inner.append(inner)
        return replace(outer, paving=self.paving(tiling))

    def port_name(self, wanted: str) -> str:
        return unused(wanted, [it.array for it in self.inner])

    def paving(self, tiling: Tiling) -> tuple[Column, ...]:
        return tuple(moved(zeros(len(tiling.shape)), tiling.paving, shift) for shift in self.shifts)

    def task(self) -> Repeated:
        if any(STREAM in extent.names for column in (self.over, *(it.shape for it in self.inner)) for extent in column):
            raise self.draft.refusal(f"one block of `{self.level.name}` would hold the whole stream")
        kept = [n for n, extent in enumerate(self.over) if extent != ONE or n in self.level.ordered] or [0]
        tilings = [replace(it, paving=tuple(it.paving[n] for n in kept)) for it in self.inner]
        tilings.sort(key=lambda it: it.is_output)
        inputs, outputs = (
            {it.array: Port(it.type, written(it.shape)) for it in tilings if it.is_output == side}
            for side in (False, True)
        )
        delays = self.level.delays(tuple(it[n] for n in kept) for it in self.level.dependences.values())
        over, task = written(self.over[n] for n in kept), self.level.task
        return Repeated(inputs, outputs, task.repeat, over, **links(tilings), delays=delays, where=task.where)
