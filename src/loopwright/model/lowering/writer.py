"""What all kinds of task are lowered with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from loopwright.ir.expr import ONE, Poly
from loopwright.ir.names import Names
from loopwright.model.code import Function
from loopwright.model.language import Model, Task
from loopwright.model.lowering.includes import Includes
from loopwright.model.lowering.placement import Placement
from loopwright.model.lowering.quantities import Quantities, text
from loopwright.model.lowering.sharing import Sharing
from loopwright.model.lowering.storage import Storage
from loopwright.model.lowering.streams import Streams
from loopwright.model.lowering.text import Block
from loopwright.model.lowering.views import Point, Subscripts, View, with_rank
from loopwright.model.sizes import Sizes

Order = Sequence[tuple[int, int]]
"""Dimensions from the outermost, each with its direction."""


@dataclass(frozen=True)
class Use:
    """A task at one place in the model."""

    name: str
    task: Task
    path: str
    processor: str | None
    views: Mapping[str, View]


class Writer:
    def __init__(
        self,
        model: Model,
        sizes: Sizes,
        functions: Mapping[str, Function],
        includes: Includes,
        placement: Placement,
        body_of: Callable[[Use, Block, Writer], None],
        allocator: str,
    ) -> None:
        self.model, self.functions, self.includes, self.placement = model, functions, includes, placement
        self.names: Names = includes.names
        self.quantities = Quantities(model, sizes, self.names)
        self.subscripts = Subscripts(self.quantities, self.names)
        self.storage = Storage(self.quantities, self.names, allocator)
        self.sharing, self.streams = Sharing(model, sizes), Streams(model, sizes)
        self.is_punned = False
        """Some function sees an array under another type's name."""
        self._body_of = body_of

    def inside(self, outer: Use, task: str, views: Mapping[str, View], part: str = "") -> Use:
        processor = self.placement.processor_of(task, f"{outer.name}.{part}") or outer.processor
        ports = self.model.tasks[task].ports
        fitted = {name: with_rank(view, len(ports[name].shape)) for name, view in views.items()}
        return Use(task, self.model.tasks[task], f"{outer.path}.{part or task}", processor, fitted)

    def run(self, use: Use, block: Block) -> None:
        self._body_of(use, marked(use, block), self)

    def loops(
        self, use: Use, block: Block, lengths: Point, order: Order = (), stem: str = "r"
    ) -> tuple[Block, list[Poly]]:
        """The innermost body, and the counters. Dimensions that are not in a given order get no loop."""
        counters = [Poly()] * len(lengths)
        for axis, direction in order or [(axis, 1) for axis in range(len(lengths))]:
            if lengths[axis] != ONE:
                block, counters[axis] = self.loop(use, block, lengths[axis], direction, stem)
                block.in_parallel_loop = True
        return block, counters

    def loop(
        self, use: Use, block: Block, length: Poly, direction: int = 1, stem: str = "r", test: str = "", word: str = ""
    ) -> tuple[Block, Poly]:
        """It also ends where `test` fails, and has `word` in its pragma."""
        name, choices = self.names.fresh(stem), self.placement.choices(use.name, use.processor, use.path)
        changed = [f"{key}({value})" for key, value in choices.items() if block.choices.get(key) != value]
        if words := " ".join([*changed, word]).strip():
            block.add(f"#pragma loopwright {words}")
        forwards = f"{name} = 0; {name} < {text.bound(length)}{f' && {test}' * bool(test)}; {name}++"
        body = block.nested(
            f"for (long {forwards if direction > 0 else f'{name} = {text(length - 1)}; {name} >= 0; {name}--'})"
        )
        body.in_loop, body.choices = True, {**block.choices, **choices}
        return body, self.subscripts.counter(name, length)

    def copy(self, use: Use, source: View, target: View, block: Block) -> None:
        if source != target:
            body, point = self.loops(use, block, target.shape, stem="i")
            value = self.subscripts.element(with_rank(source, len(point)), point, body)
            body.add(f"{self.subscripts.element(target, point, body)} = {value};")


def marked(use: Use, block: Block) -> Block:
    return block.marked(use.path, use.name, use.task.where)
