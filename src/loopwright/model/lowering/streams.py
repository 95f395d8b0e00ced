"""Which repetitions run one frame at a time."""

from __future__ import annotations

from collections.abc import Sequence

from loopwright.model.formula import STREAM, product
from loopwright.model.language import Model, Repeated
from loopwright.model.sizes import Sizes

LARGE_FRAME = 1 << 16
"""In bytes. Smaller ones are not worth a device's time one by one, so their stream is a dimension like any other."""


class Streams:
    def __init__(self, model: Model, sizes: Sizes) -> None:
        self._model, self._sizes = model, sizes
        self._unbounded, usual = sizes.with_open([STREAM]), sizes.with_open(())
        self._usual = {name: usual.formula(name) for name in usual.free}

    def axis_of(self, task: Repeated) -> int | None:
        return next((n for n, each in enumerate(task.over) if STREAM in self._unbounded.formula(each).names), None)

    def frames_of(self, tasks: Sequence[Repeated]) -> int | None:
        """The dimension of frames, for tasks over one space. No frame may wait for a later one."""
        if (axis := self.axis_of(tasks[0])) is None:
            return None
        if any(self._sizes.value(each.dependence[axis]) > 0 for task in tasks for each in task.delays.values()):
            return None
        across = [each for n, each in enumerate(tasks[0].over) if n != axis]
        ports = [port for task in tasks for port in self._model.tasks[task.repeat].ports.values()]
        counts = (product(self._sizes.formulas((*across, *port.shape))).given(self._usual).number for port in ports)
        size = sum((count or 0) * port.item_bytes for count, port in zip(counts, ports, strict=True))
        return axis if size >= LARGE_FRAME else None
