"""Whether a task may write one of its outputs over one of its inputs, as in `x = x + a * p`."""

from __future__ import annotations

from functools import cache

from loopwright.model.formula import Formula, product
from loopwright.model.language import Compound, End, Model, Repeated, Tiler
from loopwright.model.order import parts_in_order
from loopwright.model.sizes import Sizes

SMALL = 256
"""Elements in a pattern that is copied before a call, so that the function cannot overwrite it too early."""


class Sharing:
    def __init__(self, model: Model, sizes: Sizes) -> None:
        self._model, self._sizes = model, sizes
        self.may_share = cache(self._may_share)

    def tiling(self, task: Repeated, port: str, tiler: Tiler) -> tuple[tuple[Formula, ...], ...]:
        """Equal for tilers that pick the same elements in each repetition."""
        pattern = self._model.tasks[task.repeat].ports[port].shape
        origin, paving, fitting = tiler.spelt_out(len(task.ports[tiler.array].shape), task.over, pattern)
        return tuple(map(self._sizes.formulas, (pattern, origin, *paving, *fitting)))

    def _may_share(self, name: str, source: str, result: str) -> bool:
        match task := self._model.tasks[name]:
            case Repeated():
                return self._in_chain(task, source, result) if task.defaults else self._in_nest(task, source, result)
            case Compound():
                return self._in_graph(task, source, result)
        count = product(self._sizes.formulas(task.inputs[source].shape)).value
        return count is not None and count <= SMALL

    def _in_nest(self, task: Repeated, source: str, result: str) -> bool:
        """Each repetition must read only what it writes itself."""
        writers = {self.tiling(task, port, it): port for port, it in task.tilers.items() if it.array == result}
        readers = [(port, self.tiling(task, port, it)) for port, it in task.tilers.items() if it.array == source]
        return all(it in writers and self.may_share(task.repeat, port, writers[it]) for port, it in readers)

    def _in_chain(self, task: Repeated, source: str, result: str) -> bool:
        """The input must start a state, whose last value is the output."""
        starts, ends = ([port for port, it in task.defaults.items() if it.array == each] for each in (source, result))
        steps = {self._sizes.formulas(each.dependence) for each in task.delays.values()}
        if any(each.array in (source, result) for each in task.tilers.values()) or len(starts) != 1 or len(ends) != 1:
            return False
        (start,), (end,) = starts, ends
        tilings = {self.tiling(task, port, task.defaults[port]) for port in (start, end)}
        is_fixed = not any(it for column in task.defaults[end].paving or () for it in self._sizes.formulas(column))
        return task.delays[start].source == end and steps == {(Formula.of(-1),)} and len(tilings) == 1 and is_fixed

    def _in_graph(self, task: Compound, source: str, result: str) -> bool:
        """Every other reader must have run before the part that makes the output."""
        feed, *others = (each for each in task.links if each.ends[1] == End("", result))
        maker = feed.ends[0]
        if others or feed.reshape or not maker.part:
            return not feed.reshape and maker.port == source
        order = parts_in_order(task)
        earlier = {"", *order[: order.index(maker.part)]}
        return all(
            reader.part in earlier
            or (reader.part == maker.part and self.may_share(task.parts[maker.part], reader.port, maker.port))
            for reader in (each.ends[1] for each in task.links if each.ends[0] == End("", source))
        )
