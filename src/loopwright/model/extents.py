"""The extents that a task's own arrays are described with."""

from collections.abc import Iterator

from loopwright.model.language import Compound, Extent, Repeated, Reshape, Task


def lengths_in(task: Task) -> Iterator[Extent]:
    """Of its shapes and spaces."""
    for port in task.ports.values():
        yield from port.shape
    if isinstance(task, Repeated):
        yield from task.over
    for reshape in _reshapes(task):
        yield from (*reshape.over, *reshape.pattern)


def offsets_in(task: Task) -> Iterator[Extent]:
    """The entries of its tilers."""
    tilers = [*task.tilers.values(), *task.defaults.values()] if isinstance(task, Repeated) else []
    for tiler in (*tilers, *(it for reshape in _reshapes(task) for it in (reshape.source, reshape.target))):
        for vector in (tiler.origin or (), *(tiler.paving or ()), *(tiler.fitting or ())):
            yield from vector


def _reshapes(task: Task) -> list[Reshape]:
    return [link.reshape for link in task.links if link.reshape] if isinstance(task, Compound) else []
