"""Changes to the tasks of a TOML model, which keep the rest of its text."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import tomlkit

from loopwright.model.language import Model, Repeated


def edited(text: str, old: Model, new: Model, moved: Callable[[str], str] | None) -> str:
    """`moved` spells a C file's path for the folder that the text goes to."""
    document: Any = tomlkit.parse(text)
    for name, task in new.tasks.items():
        before, table = old.tasks[name], document["tasks"][name]
        if task.comment != before.comment:
            table["comment"] = tomlkit.string(task.comment, multiline=True)
        if isinstance(task, Repeated) and isinstance(before, Repeated):
            if task.group != before.group:
                table["group"] = task.group
            _update(table["over"], before.over, task.over)
            for port, tiler in task.tilers.items():
                if tiler != before.tilers[port]:
                    _update(table["tilers"][port]["paving"], before.tilers[port].paving, tiler.paving)
        if moved:
            _move_code(table, moved)
    return tomlkit.dumps(document)


def _update(array: Any, old: Any, new: Any) -> None:
    """Item by item, since comments may stand between them."""
    for n, (was, wanted) in enumerate(zip(old, new, strict=True)):
        if isinstance(wanted, tuple):
            _update(array[n], was, wanted)
        elif was != wanted:
            array[n] = wanted


def _move_code(task: Any, moved: Callable[[str], str]) -> None:
    for holder, key in _codes(task):
        file, _, function = holder[key].rpartition(":")
        holder[key] = f"{moved(file)}:{function}"
        for n, source in enumerate(holder.get("sources", ()) if key == "code" else ()):
            holder["sources"][n] = moved(source)


def _codes(task: Any) -> Iterator[tuple[Any, str | int]]:
    """Where each `FILE:FUNCTION` stands."""
    if "code" in task:
        yield task, "code"
    several = task.get("implementations", ())
    for key in list(several) if isinstance(several, Mapping) else range(len(several)):
        yield (several, key) if isinstance(several[key], str) else (several[key], "code")
