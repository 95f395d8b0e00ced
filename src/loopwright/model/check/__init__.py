"""Proves that a model is well defined, and finds the sizes for which it stays so at any value."""

from collections.abc import Mapping
from dataclasses import dataclass

from loopwright.model.language import Compound, Model
from loopwright.model.order import parts_in_order
from loopwright.model.sizes import Sizes


@dataclass(frozen=True)
class Checked:
    warnings: tuple[str, ...]
    open_sizes: tuple[str, ...]
    """The free sizes that may stay run-time arguments, with the stream's first if there is one."""
    closed: Mapping[str, str]
    """Why each other free size may not."""


def check(model: Model, settings: Mapping[str, int] | None = None, *, code: bool = True) -> Checked:
    """Raises `InputError`."""
    sizes = Sizes(model, settings)
    for name in model.reachable():
        task = model.tasks[name]
        for port in task.ports.values():
            sizes.values(port.shape, port.where)
        if isinstance(task, Compound):
            parts_in_order(task)
    return Checked((), (), dict.fromkeys(sizes.free, "nothing is proved for other values"))
