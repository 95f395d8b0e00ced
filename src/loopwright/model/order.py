"""Orders that respect a model's dependences: of the parts of a task, and of the loops of a repetition."""

from collections.abc import Mapping, Sequence
from heapq import heappop, heappush

from loopwright.errors import InputError
from loopwright.model.language import Compound

MOST_NAMED = 12


class Cycle(InputError):
    def __init__(self, where: str, parts: Sequence[str]) -> None:
        self.where, self.cause = where, f"these parts form a cycle with no delay: {chain(parts)}"
        super().__init__(f"{where}: {self.cause}" if where else self.cause)


def parts_in_order(task: Compound) -> list[str]:
    """Each part after those that feed it, and otherwise as written. Raises `Cycle`."""
    names = list(task.parts)
    place = {name: n for n, name in enumerate(names)}
    awaited: dict[str, dict[str, str]] = {name: {} for name in names}  # With where each link is.
    fed: dict[str, set[str]] = {name: set() for name in names}
    for link in task.links:
        source, target = link.ends
        if source.part in place and target.part in place:
            awaited[target.part].setdefault(source.part, link.where)
            fed[source.part].add(target.part)
    ready = [place[name] for name in names if not awaited[name]]
    order = []
    while ready:
        order.append(name := names[heappop(ready)])
        for each in fed[name]:
            del awaited[each][name]
            if not awaited[each]:
                heappush(ready, place[each])
    if len(order) < len(names):
        cycle = _cycle(awaited)
        raise Cycle(awaited[cycle[1]][cycle[0]] or task.where, cycle)
    return order


def chain(names: Sequence[str]) -> str:
    """`a -> b -> c`, without the middle of a long one."""
    return " -> ".join(names if len(names) <= MOST_NAMED else [*names[: MOST_NAMED - 2], "...", *names[-2:]])


def _cycle(awaited: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Every part that still waits does so for another that waits, so a walk against the flow comes round."""
    name = next(name for name, sources in awaited.items() if sources)
    steps: dict[str, int] = {}
    while name not in steps:
        steps[name] = len(steps)
        name = next(iter(awaited[name]))
    return [name, *reversed(list(steps)[steps[name] :])]


def loop_order(dependences: Sequence[Sequence[int]], rank: int) -> list[tuple[int, int]] | None:
    """Dimensions from the outermost, each with its direction, so that repetition `r + d` runs before `r`.

    Those that no dependence moves along come first. Placing a dimension only removes constraints, so greed is enough.
    """
    order = [(axis, 1) for axis in range(rank) if not any(each[axis] for each in dependences)]
    left = [axis for axis in range(rank) if any(each[axis] for each in dependences)]
    unmet = list(dependences)
    while left:
        axis = next((it for it in left if len({each[it] > 0 for each in unmet if each[it]}) < 2), None)
        if axis is None:
            return None
        order.append((axis, -1 if any(each[axis] > 0 for each in unmet) else 1))
        left.remove(axis)
        unmet = [each for each in unmet if not each[axis]]
    return None if unmet else order
