"""How often each elementary task runs, which shows what a refactoring recomputes."""

from collections import Counter
from graphlib import TopologicalSorter
from math import prod

from loopwright.model.language import Elementary, Model, Repeated
from loopwright.model.sizes import Sizes


def calls(model: Model, sizes: Sizes) -> dict[str, int]:
    """A loop that ends on a condition counts at its limit."""
    outermost_last = TopologicalSorter({name: model.tasks[name].uses for name in model.reachable()}).static_order()
    runs = Counter({model.top: 1})
    for name in reversed(list(outermost_last)):
        task = model.tasks[name]
        for used in task.uses:
            runs[used] += runs[name] * (prod(sizes.values(task.over)) if isinstance(task, Repeated) else 1)
    return {name: count for name, count in runs.items() if isinstance(model.tasks[name], Elementary)}
