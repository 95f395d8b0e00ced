"""Which task each launch in a log did the work of."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from loopwright.model.advice.log import Launch
from loopwright.model.language import Compound, Elementary, Model, Repeated
from loopwright.model.lowered import Origin

Subject = tuple[str, ...]
"""The tasks that share a launch; none if it is no task's."""


@dataclass(frozen=True)
class Sites:
    """For Loopwright's own launches, whose names end with a line of the lowered source."""

    source_lines: Mapping[str, tuple[int, int]]
    """The first and last of each kernel in that source."""
    origins: Sequence[Origin]

    def subject(self, launch: Launch) -> Subject:
        if launch.site not in self.source_lines:
            return ()
        named = re.search(r"_line([0-9]{1,9})$", launch.method)
        first, last = (int(named[1]),) * 2 if named else self.source_lines[launch.site]
        around = (each for each in self.origins if each.first <= first and last <= each.last)
        if not (owner := min(around, key=lambda each: (each.last - each.first, -len(each.path)), default=None)):
            return ()
        inside = (each for each in self.origins if owner.first <= each.first and each.last <= owner.last)
        fused = (each.task for each in inside if each.path.rpartition(".")[0] == owner.path.rpartition(".")[0])
        return tuple(dict.fromkeys([owner.task, *fused]))


class Names:
    """For Gaspard2's launches, which are called `PART_KRN_ID`."""

    def __init__(self, model: Model, aliases: Mapping[str, Sequence[str]]) -> None:
        """`aliases` are the names and ids that a UML file has for each task's shaped part."""
        self._tasks: dict[str, dict[str, None]] = {}
        tasks = {name: model.tasks[name] for name in model.reachable()}
        for name, task in tasks.items():
            for word, meant in _words(name, model):
                if isinstance(tasks[meant], Repeated):
                    self._tasks.setdefault(_plain(word), {})[meant] = None
            for alias in aliases.get(name, ()) if isinstance(task, Repeated) else ():
                self._tasks.setdefault(_plain(alias), {})[name] = None

    def subject(self, launch: Launch) -> Subject:
        part, _, identifier = launch.method.partition("_KRN_")
        found = (self._tasks.get(_plain(word), {}) for word in (identifier, part) if word)
        return next((tuple(each) for each in found if len(each) == 1), ())


def _words(name: str, model: Model) -> Iterator[tuple[str, str]]:
    """Each with the task that it would mean."""
    yield name, name
    match model.tasks[name]:
        case Repeated(repeat=inner) if isinstance(model.tasks[inner], Elementary):
            yield inner, name
        case Compound(parts=parts):
            yield from parts.items()


def _plain(word: str) -> str:
    """A kernel's name cannot hold the `-` that an id may."""
    return re.sub(r"[\W_]", "", word).lower()
