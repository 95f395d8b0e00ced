"""Change of paving: one repetition takes the place of several neighbours, and does what they shared only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from loopwright.model.formula import ONE, ZERO, Formula
from loopwright.model.language import Compound, Elementary, End, Model, Port, Repeated, Task
from loopwright.model.order import parts_in_order
from loopwright.model.refactor.algebra import Column, along, changed, ratio, scaled, written, zeros
from loopwright.model.refactor.draft import Draft, changed_model
from loopwright.model.refactor.levels import Level, Tiling, divided, links
from loopwright.model.refactor.slabs import slabs


def repave(model: Model, name: str, factors: Sequence[int]) -> Model:
    """The macro-patterns of a task with two levels grow by these factors, and its own space shrinks by them.

    T = (F over [14] -> [14, 3] -> G) over [32, 44]   ->   T = (F over [23] -> [23, 3] -> G) over [16, 44]
    """

    def change(draft: Draft) -> None:
        over = divided(draft, Level.of(draft, name), factors)
        for dimension, factor in enumerate(factors):
            if factor > 1:
                _repave(draft, Level.of(draft, name), dimension, factor, over[dimension])

    return changed_model(model, "change the paving of", name, change)


class Growth(NamedTuple):
    """How one array holds the copies that neighbouring repetitions had."""

    axis: int | None = None
    """Copies are windows, `shift` apart along it. With no axis, they are stacked along a new first one."""
    shift: Formula = ONE

    def shape(self, shape: Column, copies: int) -> Column:
        if not self.shift:
            return shape
        if self.axis is None:
            return (Formula.of(copies), *shape)
        return changed(shape, self.axis, shape[self.axis] + self.shift * (copies - 1))

    def step(self, rank: int) -> Column:
        """From one copy to the next, in an array that had this rank."""
        if not self.shift:
            return zeros(rank)
        return along(0, rank + 1) if self.axis is None else along(self.axis, rank, self.shift)

    def column(self, column: Column) -> Column:
        return (ZERO, *column) if self == STACKED else column


STACKED, SAME = Growth(), Growth(None, ZERO)
Growths = Mapping[str, Growth]
Suits = Callable[[str, Growth], bool]
"""Whether an output may grow so. A stack always suits."""


def _repave(draft: Draft, level: Level, dimension: int, copies: int, extent: Formula) -> None:
    inner = draft.tasks[level.task.repeat]
    if isinstance(inner, Elementary):
        raise draft.refusal(f"it has one level, since `{level.task.repeat}` is elementary; tile it or fuse it first")
    if level.dependences:
        raise draft.refusal("its repetitions are joined by delays")
    passed_on = {it.source for it in getattr(inner, "links", ()) if not it.ends[0].part and not it.ends[1].part}
    found = {it.port: STACKED if it.port in passed_on else _growth(draft, it, dimension) for it in level.tilings}
    repeat, outputs = _Grower(draft, copies).grown(
        level.task.repeat,
        {port: found[port] for port in inner.inputs},
        lambda port, growth: growth in (found[port], STACKED),
        is_own=True,
    )
    tilings = []
    for it in level.tilings:
        paving = tuple(scaled(column, copies if n == dimension else 1) for n, column in enumerate(it.paving))
        stack = [it.paving[dimension]] * (outputs.get(it.port, found[it.port]) == STACKED)
        tilings.append(replace(it, paving=paving, fitting=(*stack, *it.fitting)))
    over = written(changed(level.over, dimension, extent))
    draft.tasks[level.name] = replace(level.task, repeat=repeat, over=over, **links(tilings))


def _growth(draft: Draft, tiling: Tiling, dimension: int) -> Growth:
    if not any(step := tiling.paving[dimension]):
        return STACKED if tiling.is_output else SAME
    for axis, (column, extent) in enumerate(zip(tiling.fitting, tiling.pattern, strict=True)):
        shift = ratio(step, column)
        if shift is not None and (shift == extent or (not tiling.is_output and _overlaps(draft, shift, extent))):
            return Growth(axis, shift)
    return STACKED


def _overlaps(draft: Draft, shift: Formula, extent: Formula) -> bool:
    return shift.value is not None and 0 < shift.value <= draft.algebra.now(extent)


@dataclass(frozen=True)
class _Grower:
    draft: Draft
    copies: int

    def grown(self, name: str, inputs: Growths, suits: Suits, is_own: bool) -> tuple[str, Growths]:
        """A task that does the work of all the copies, and how its outputs grow. Only its own may be changed."""
        task, is_own = self.draft.tasks[name], is_own and not self.draft.is_shared(name)
        if all(it == SAME for it in inputs.values()) and all(suits(port, SAME) for port in task.outputs):
            return name, dict.fromkeys(task.outputs, SAME)
        for made, outputs in self._ways(name, inputs, suits, is_own):
            if all(suits(port, growth) for port, growth in outputs.items()):
                return self._put(name, self._with_ports(made, {**inputs, **outputs}), is_own), outputs
        outputs = dict.fromkeys(task.outputs, STACKED)
        made = self._with_ports(self._side_by_side(name, {**inputs, **outputs}), {**inputs, **outputs})
        return self.draft.add(f"{name}Tile", made, after=name), outputs

    def _ways(self, name: str, inputs: Growths, suits: Suits, is_own: bool) -> Iterator[tuple[Task, Growths]]:
        """The best first."""
        task = self.draft.tasks[name]
        if isinstance(task, Compound) and self._has_plain_links(task, inputs):
            yield self._compound(task, inputs, suits, is_own)
        elif isinstance(task, Repeated) and not task.condition:
            level = Level.of(self.draft, name)
            if self._keeps_to_windows(level, inputs):
                yield from self._longer(level, inputs)
                yield from self._wider(level, inputs)

    def _has_plain_links(self, task: Compound, inputs: Growths) -> bool:
        def rank(end: End) -> int:
            return len((self.draft.tasks[task.parts[end.part]] if end.part else task).ports[end.port].shape)

        passed_on = [it.ends[0].port for it in task.links if not it.ends[0].part and not it.ends[1].part]
        are_plain = all(not it.reshape and rank(it.ends[0]) == rank(it.ends[1]) for it in task.links)
        return are_plain and all(inputs[it] == STACKED for it in passed_on)

    def _compound(self, task: Compound, inputs: Growths, suits: Suits, is_own: bool) -> tuple[Task, Growths]:
        sources = {it.ends[1]: it.ends[0] for it in task.links}
        growths, parts = {End("", port): it for port, it in inputs.items()}, dict(task.parts)
        for part in parts_in_order(task):

            def suits_part(port: str, growth: Growth, part: str = part) -> bool:
                return all(suits(it, growth) for it in task.outputs if sources[End("", it)] == (part, port))

            arriving = {port: growths[sources[End(part, port)]] for port in self.draft.tasks[parts[part]].inputs}
            parts[part], outputs = self.grown(parts[part], arriving, suits_part, is_own)
            growths |= {End(part, port): it for port, it in outputs.items()}
        return replace(task, parts=parts), {port: growths[sources[End("", port)]] for port in task.outputs}

    def _keeps_to_windows(self, level: Level, growths: Growths) -> bool:
        """A tiler that wraps around its window would run on into the next."""
        axes = [(it, growths[it.array].axis) for it in level.tilings if it.array in growths]
        return all(axis is None or it.stays_inside(axis, level.over, self.draft.algebra) for it, axis in axes)

    def _longer(self, level: Level, inputs: Growths) -> Iterator[tuple[Task, Growths]]:
        """Where the next copy is the same repetitions further along one dimension, that one is made longer."""
        readers = [it for it in level.tilings if not it.is_output]
        if STACKED in inputs.values():
            return
        step = tuple(each for it in readers for each in inputs[it.array].step(len(it.shape)))
        for n, extent in enumerate(level.over):
            shift = ratio(step, tuple(each for it in readers for each in it.paving[n]))
            if shift is None or not (shift == extent or _overlaps(self.draft, shift, extent)):
                continue
            found = {array: slabs(level, n, array, self.draft.algebra) for array in level.task.outputs}
            outputs = {
                array: Growth(it.axis, it.thickness * shift)
                for array, it in found.items()
                if it and it.sign > 0 and not it.base
            }
            if len(outputs) == len(found):
                over = changed(level.over, n, extent + shift * (self.copies - 1))
                yield replace(level.task, over=written(over)), outputs

    def _wider(self, level: Level, inputs: Growths) -> Iterator[tuple[Task, Growths]]:
        """The copies get a dimension of their own. Outputs lie end to end along the inputs' axis, or are stacked."""
        shapes = {it.array: it.shape for it in level.tilings if it.is_output}
        axes = dict.fromkeys(it.axis for it in inputs.values() if it.axis is not None)
        ways = [{array: Growth(axis, it[axis]) for array, it in shapes.items() if axis < len(it)} for axis in axes]
        for outputs in (*ways, dict.fromkeys(shapes, STACKED)):
            if len(outputs) == len(shapes) and self._keeps_to_windows(level, outputs):
                place = _place(level, outputs)
                tilings = [_in_copies(it, {**inputs, **outputs}[it.array], place) for it in level.tilings]
                delays = level.delays((*it[:place], ZERO, *it[place:]) for it in level.dependences.values())
                over = (*level.task.over[:place], self.copies, *level.task.over[place:])
                yield replace(level.task, over=over, **links(tilings), delays=delays), outputs

    def _side_by_side(self, name: str, growths: Growths) -> Repeated:
        """Any task can simply be repeated for each copy."""
        task, tilings = self.draft.tasks[name], []
        for port, it in task.ports.items():
            shape, rank = self.draft.algebra.column(it.shape), len(it.shape)
            whole = zeros(rank), (), tuple(along(n, rank) for n in range(rank))
            tiling = Tiling(port, port, it.type, port in task.outputs, False, shape, shape, *whole)
            tilings.append(_in_copies(tiling, growths[port], 0))
        return Repeated(task.inputs, task.outputs, name, [self.copies], **links(tilings), where=task.where)

    def _with_ports(self, task: Task, growths: Growths) -> Task:
        def grown(ports: Mapping[str, Port]) -> dict[str, Port]:
            shapes = {name: self.draft.algebra.column(it.shape) for name, it in ports.items()}
            return {
                name: replace(it, shape=written(growths[name].shape(shapes[name], self.copies)))
                for name, it in ports.items()
            }

        return replace(task, inputs=grown(task.inputs), outputs=grown(task.outputs))

    def _put(self, name: str, task: Task, is_own: bool) -> str:
        if is_own:
            self.draft.tasks[name] = task
            return name
        copy = self.draft.add(name, task, after=name)
        subjects = [it.subject for it in self.draft.allocations if it.subject.partition(".")[0] == name]
        self.draft.allocate_alike({it: copy + it.removeprefix(name) for it in subjects})
        return copy


def _place(level: Level, outputs: Growths) -> int:
    """For the dimension of the copies: after those that step further through an output, so that loops run in order."""
    writers = [it for it in level.tilings if it.is_output]
    return sum(any(column[: outputs[it.array].axis or 0]) for it in writers[:1] for column in it.paving)


def _in_copies(tiling: Tiling, growth: Growth, place: int) -> Tiling:
    """With a new dimension of the repetition, which chooses the copy."""
    others = tuple(map(growth.column, tiling.paving))
    paving = (*others[:place], growth.step(len(tiling.shape)), *others[place:])
    fitting = tuple(map(growth.column, tiling.fitting))
    return replace(tiling, origin=growth.column(tiling.origin), paving=paving, fitting=fitting)
