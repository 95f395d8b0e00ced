"""A model to TOML, laid out as a person would."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from loopwright.model.language import (
    Compound,
    Delay,
    Elementary,
    Implementation,
    Link,
    Model,
    Port,
    Processor,
    Repeated,
    Task,
    Tiler,
)
from loopwright.model.spelling import Folder, with_unit
from loopwright.model.toml import FORMAT

Table = Mapping[str, object]
"""Values that are None are left out."""
WIDTH = 120
_ESCAPES = {
    **{code: f"\\u{code:04X}" for code in (*range(32), 127)},
    **str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}),
}


def write(model: Model, path: Path) -> str:
    folder = Folder(path)
    places: dict[str, list[str]] = {}
    for each in model.allocations:
        places.setdefault(each.subject, []).append(each.processor + (f".{each.memory}" if each.memory else ""))
    allocations = {subject: each[0] if len(each) == 1 else each for subject, each in places.items()}
    sections = [
        [*_lines({"format": FORMAT, "top": model.top, "tasks": None if model.tasks else {}})],
        ["[sizes]", *_lines(model.sizes)] if model.sizes else [],
        *([f"[tasks.{_key(name)}]", *_task(task, folder)] for name, task in model.tasks.items()),
        *([f"[hardware.{_key(name)}]", *_lines(_processor(each))] for name, each in model.hardware.items()),
        ["[allocation]", *_lines(allocations)] if allocations else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _task(task: Task, folder: Folder) -> Iterator[str]:
    if "\n" in task.comment:
        yield 'comment = """\n' + task.comment.translate({**_ESCAPES, ord("\n"): "\n"}) + '"""'
    else:
        yield from _lines({"comment": task.comment or None})
    yield from _lines({name: _port(port) for name, port in task.inputs.items()}, "in.")
    yield from _lines({name: _port(port) for name, port in task.outputs.items()}, "out.")
    match task:
        case Elementary():
            yield from _implementations(task.implementations, folder)
        case Repeated():
            yield from _lines({"repeat": task.repeat, "over": task.over})
            yield from _lines({"while": task.condition or None, "group": task.group})
            yield from _lines({port: _tiler(each) for port, each in task.tilers.items()}, "tilers.")
            yield from _lines({port: _delay(each) for port, each in task.delays.items()}, "delays.")
            yield from _lines({port: _tiler(each) for port, each in task.defaults.items()}, "defaults.")
        case Compound():
            is_long = len(f"parts = {_value(task.parts)}") > WIDTH
            yield from _lines(task.parts, "parts.") if is_long else _lines({"parts": task.parts})
            yield from _lines({"links": [_link(each) for each in task.links]})


def _port(port: Port) -> str:
    return f"{port.type}[{', '.join(map(str, port.shape))}]" if port.shape else port.type


def _implementations(implementations: Sequence[Implementation], folder: Folder) -> Iterator[str]:
    named = {each.name: _code(each, folder) for each in implementations}
    if len(named) < len(implementations):
        return _lines({"implementations": [{"name": each.name, **_code(each, folder)} for each in implementations]})
    return _lines(named["default"]) if list(named) == ["default"] else _lines(named, "implementations.")


def _code(implementation: Implementation, folder: Folder) -> Table:
    return {
        "code": f"{folder.text(implementation.file)}:{implementation.function}",
        "parameters": implementation.parameters,
        "options": implementation.options or None,
        "sources": [folder.text(each) for each in implementation.sources] or None,
        "targets": implementation.targets or None,
    }


def _tiler(tiler: Tiler) -> str | Table:
    return tiler.array if tiler == Tiler(tiler.array) else {"array": tiler.array, **_geometry(tiler)}


def _geometry(tiler: Tiler) -> Table:
    return {"origin": tiler.origin, "paving": tiler.paving, "fitting": tiler.fitting}


def _delay(delay: Delay) -> Table:
    return {"from": delay.source, "dependence": delay.dependence, "modulo": delay.modulo or None}


def _link(link: Link) -> str | Table:
    ends = {"from": link.source, "to": link.target}
    if reshape := link.reshape:
        tilers = {"source": _geometry(reshape.source), "target": _geometry(reshape.target)}
        return {**ends, "over": reshape.over, "pattern": reshape.pattern, **tilers}
    is_plain = all(end and end == end.strip() and "->" not in end for end in ends.values())
    return f"{link.source} -> {link.target}" if is_plain else ends


def _processor(processor: Processor) -> Table:
    memories: Table = {
        space: True if size is None else size if size % 1024 else "{} {}".format(*with_unit(size))
        for space, size in processor.memories.items()
    }
    count = None if processor.count == 1 else processor.count
    return {"role": processor.role, "count": count, "memories": memories or None}


def _lines(table: Table, prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if value is None:
            continue
        start = f"{prefix}{_key(key)} = "
        if len(line := start + _value(value)) > WIDTH and isinstance(value, list | tuple):
            line = "\n".join([f"{start}[", *(f"    {_value(each)}," for each in value), "]"])
        yield line


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, Mapping):
        inside = ", ".join(f"{_key(key)} = {_value(each)}" for key, each in value.items() if each is not None)
        return f"{{ {inside} }}" if inside else "{}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_value, value))}]"
    return str(value).lower()
