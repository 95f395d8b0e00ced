"""A compound task: its parts in order, and the arrays between them.

Neighbouring repetitions over one space share a nest if each needs only its namesake's patterns. What passes between
them, and goes nowhere else, then vanishes.
"""

from __future__ import annotations

from collections import defaultdict

from loopwright.model.language import Compound, End, Link, Port, Repeated
from loopwright.model.lowering.repetitions import Vanished, nest
from loopwright.model.lowering.text import Block
from loopwright.model.lowering.views import View, with_rank
from loopwright.model.lowering.writer import Use, Writer
from loopwright.model.order import parts_in_order

MOST_FUSED = 8


class Graph:
    def __init__(self, use: Use, block: Block, writer: Writer) -> None:
        assert isinstance(use.task, Compound)
        self._use, self._task, self._block, self._writer = use, use.task, block, writer
        self._parts = {part: writer.model.tasks[name] for part, name in use.task.parts.items()}
        self._from: dict[End, list[Link]] = defaultdict(list)
        self._into: dict[End, list[Link]] = defaultdict(list)
        for link in use.task.links:
            self._from[link.ends[0]].append(link)
            self._into[link.ends[1]].append(link)
        self._views = {End("", name): view for name, view in use.views.items()}
        self._awaited: dict[End, set[str]] = {}
        """For each array of ours, the parts that have yet to read it."""

    def write(self) -> None:
        for name in self._task.inputs:
            self._deliver(End("", name))
        group: list[str] = []
        for part in parts_in_order(self._task):
            if group and not self._may_join(group, part):
                self._run(group)
                group = []
            group.append(part)
        if group:
            self._run(group)

    def _run(self, group: list[str]) -> None:
        uses = [self._use_of(part, group) for part in group]
        if uses[1:]:
            nest(uses, self._block.marked(uses[0].path, uses[0].name, uses[0].task.where), self._writer)
        else:
            self._writer.run(uses[0], self._block)
        for part in group:
            for name in self._parts[part].outputs:
                self._deliver(End(part, name))
        for end, readers in list(self._awaited.items()):
            readers.difference_update(group)
            if not readers:
                self._writer.storage.release(self._views[end])
                del self._awaited[end]

    def _use_of(self, part: str, group: list[str]) -> Use:
        task = self._parts[part]
        views = {name: self._input(End(part, name), port) for name, port in task.inputs.items()}
        for name, port in task.outputs.items():
            views[name] = self._views[End(part, name)] = self._output(End(part, name), port, group)
        return self._writer.inside(self._use, self._task.parts[part], views, part)

    def _input(self, end: End, port: Port) -> View:
        links = self._into[end]
        if not links[0].reshape:
            return self._views[links[0].ends[0]]
        self._views[end] = self._new(end, port, {end.part})
        for link in links:
            self._carry(link)
        return self._views[end]

    def _output(self, end: End, port: Port, group: list[str]) -> View:
        readers = {link.ends[1].part for link in self._from[end]}
        if group[1:] and readers and readers <= set(group):
            return Vanished(str(end), port.type, self._writer.quantities.polys(port.shape))
        return with_rank(self._home(end) or self._new(end, port, readers - {""}), len(port.shape))

    def _home(self, end: End) -> View | None:
        """The task's own output, if a part can write straight into it."""
        targets = (link.ends[1] for link in self._from[end] if not link.reshape)
        return next((self._views[each] for each in targets if not each.part), None)

    def _new(self, end: End, port: Port, readers: set[str]) -> View:
        self._awaited[end] = readers
        return self._writer.storage.buffer(end.port, port, self._block)

    def _deliver(self, source: End) -> None:
        for link in self._from[source]:
            if not link.ends[1].part:
                self._carry(link)

    def _carry(self, link: Link) -> None:
        use, writer, reshape = self._use, self._writer, link.reshape
        source, target = (self._views[each] for each in link.ends)
        if source == target:
            return
        block = self._block.marked(f"{use.path}: {link.source} -> {link.target}", use.name, link.where)
        if reshape:
            block, point = writer.loops(use, block, writer.quantities.polys(reshape.over))
            source = writer.subscripts.tiled(source, reshape.source, point, reshape.pattern)
            target = writer.subscripts.tiled(target, reshape.target, point, reshape.pattern)
        writer.copy(use, source, target, block)

    def _may_join(self, group: list[str], part: str) -> bool:
        task = self._parts[part]
        if len(group) == MOST_FUSED or not (kind := self._kind(part)) or kind != self._kind(group[0]):
            return False
        assert isinstance(task, Repeated)
        links = [link for name in task.inputs for link in self._into[End(part, name)] if link.ends[0].part in group]
        is_wanted = bool(links) or self._writer.streams.axis_of(task) is not None
        return is_wanted and all(map(self._is_between_namesakes, links)) and not self._overwrites(part, group)

    def _kind(self, part: str) -> object:
        """Equal for parts that could share a nest."""
        task, use = self._parts[part], self._writer.inside(self._use, self._task.parts[part], {}, part)
        if not isinstance(task, Repeated) or task.delays or task.condition:
            return None
        choices = self._writer.placement.choices(use.name, use.processor, use.path)
        return self._writer.quantities.polys(task.over), choices

    def _is_between_namesakes(self, link: Link) -> bool:
        tilings = []
        for end in link.ends:
            task = self._parts[end.part]
            assert isinstance(task, Repeated)
            tilings += [
                self._writer.sharing.tiling(task, *each) for each in task.tilers.items() if each[1].array == end.port
            ]
        return not link.reshape and len(set(tilings)) == 1

    def _overwrites(self, part: str, group: list[str]) -> bool:
        """Whether it updates in place what the group still reads."""
        homes = {home.root for name in self._parts[part].outputs if (home := self._home(End(part, name)))}
        inputs = (End("", name) for name in self._task.inputs)
        return any(
            self._views[end].root in homes and link.ends[1].part in group for end in inputs for link in self._from[end]
        )
