"""A model as nested boxes. Data flows down, in at the ports on a box's top edge, and out at those on its bottom."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loopwright.model.check.findings import bracketed
from loopwright.model.language import Compound, Elementary, End, Link, Model, Repeated, Task, Tiler
from loopwright.model.order import parts_in_order
from loopwright.model.sizes import FIXED
from loopwright.report.models.layers import ACROSS, Node, Pin, lay_out
from loopwright.report.models.svg import LINE, add, captions, document, label, place, width_of
from loopwright.report.models.wires import KINDS, key, wire

_PORT, _PADDING, _LANE = 34, 14, 8
_MOST_SIZES = 12


class _Box(NamedTuple):
    picture: Element
    width: float
    height: float
    pins: Mapping[str, float]
    """How far across each port is."""
    inset: float = 0
    """From its top and its bottom to the ports."""


class _Wire(NamedTuple):
    source: End
    target: End
    kind: str
    tip: str


@dataclass
class _Inside:
    """What lies between a box's heading and its outputs."""

    picture: Element = field(default_factory=lambda: Element("g"))
    width: float = 0
    height: float = 0
    pins: dict[str, float] = field(default_factory=dict)


def graph_picture(model: Model, settings: Mapping[str, int]) -> str:
    """The model must have passed `check`."""
    drawing = _Drawing(model)
    box, page = drawing.box(model.top), Element("g")
    page.append(box.picture)
    width, bottom = key(page, box.height + 14, [it for it in KINDS if it in drawing.kinds])
    sizes = [f"{name} = {str(extent).removeprefix(FIXED)}" for name, extent in {**model.sizes, **settings}.items()]
    lines = sizes[:_MOST_SIZES] + [f"and {len(sizes) - _MOST_SIZES} more sizes"] * (len(sizes) > _MOST_SIZES)
    widest, bottom = captions(page, bottom, lines)
    return document(model.top, page, max(box.width + 6, width, widest), bottom)


class _Drawing:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.kinds: set[str] = set()
        self._opened: set[str] = set()
        self._processors = {it.subject: it.processor for it in model.allocations if not it.memory}
        self._memories = {it.subject: it.memory for it in model.allocations if it.memory}

    def box(self, name: str, owner: str = "", part: str = "", role: str = "") -> _Box:
        """A task is opened only where it first appears, so the picture grows no faster than the model."""
        task, is_open = self.model.tasks[name], name not in self._opened
        self._opened.add(name)
        processor = self._processors.get(f"{owner}.{part}") or self._processors.get(name)
        role = self.model.hardware[processor].role if processor else role
        heading = [f"{part}: {name}" if part else name, *_details(task)]
        heading += [f"on {processor}"] * bool(processor) + ["(opened elsewhere)"] * bool(task.uses and not is_open)
        ports = {port: (port, self._port_text(name, port)) for port in task.ports}
        widths = {port: width_of(*lines) + 12 for port, lines in ports.items()}
        inside = self._inside(name, widths, role) if is_open and task.uses else _closed(task, widths)

        width = max(inside.width, width_of(*heading)) + 2 * _PADDING
        left, top = (width - inside.width) / 2, _PORT / 2 if task.inputs else 0
        band = top + LINE * len(heading) + 10 + (_PORT / 2 if task.outputs and not inside.height else 0)
        bottom = top + band + inside.height
        picture = Element("g")
        for shift in (6, 3) if isinstance(task, Repeated) else ():
            add(picture, "rect", "task", x=shift, y=top + shift, width=width, height=bottom - top)
        style = "task compound" if isinstance(task, Compound) else "task"
        add(picture, "rect", style, y=top, width=width, height=bottom - top)
        add(
            picture,
            "rect",
            f"band {role}",
            "\n".join([*heading, task.comment]).strip(),
            y=top,
            width=width,
            height=band,
        )
        for n, line in enumerate(heading):
            label(picture, width / 2, 2 * top + LINE * (n + 1) + 1, line, "middle quiet" if n else "middle strong")
        place(picture, inside.picture, left, top + band)
        pins = {port: left + x for port, x in inside.pins.items()}
        for port, lines in ports.items():
            y, style = 0 if port in task.inputs else bottom - _PORT / 2, "placed" * (f"{name}.{port}" in self._memories)
            outline = {"x": pins[port] - widths[port] / 2, "y": y, "width": widths[port], "height": _PORT, "rx": 6}
            add(picture, "rect", f"port {style}", " ".join(lines), **outline)
            label(picture, pins[port], y + 14, lines[0], "middle")
            label(picture, pins[port], y + 28, lines[1], "middle quiet")
        return _Box(picture, width, bottom + (_PORT / 2 if task.outputs else 6), pins)

    def _port_text(self, name: str, port: str) -> str:
        it, memory = self.model.tasks[name].ports[port], self._memories.get(f"{name}.{port}")
        return it.type + (bracketed(it.shape) if it.shape else "") + (f" {memory}" if memory else "")

    def _inside(self, name: str, widths: Mapping[str, float], role: str) -> _Inside:
        task = self.model.tasks[name]
        if isinstance(task, Compound):
            boxes = {part: self.box(task.parts[part], name, part, role) for part in parts_in_order(task)}
            wires = [_Wire(*it.ends, "reshape" if it.reshape else "link", _link_text(it)) for it in task.links]
        else:
            assert isinstance(task, Repeated)
            boxes = {task.repeat: self._with_delays(task, self.box(task.repeat, role=role))}
            wires = list(_tilers(task, self.model.tasks[task.repeat]))
        self.kinds.update(it.kind for it in wires)

        layers = _layers(list(boxes), wires)
        nodes = {part: Node(it.width, it.height, layers[part]) for part, it in boxes.items()}
        last = max(layers.values()) + 1
        own = {port: Node(width, 0, 0 if port in task.inputs else last) for port, width in widths.items()}

        def pin(end: End) -> Pin:
            if end.part:
                return Pin(nodes[end.part], boxes[end.part].pins[end.port])
            return Pin(own[end.port], widths[end.port] / 2)

        layout = lay_out([*own.values(), *nodes.values()], [(pin(it.source), pin(it.target)) for it in wires])
        pins = {port: pin(End("", port)).x for port in own}
        inside = _Inside(
            width=layout.width, height=layout.height + (_PORT / 2 if task.outputs else _PADDING), pins=pins
        )
        for each, route in zip(wires, layout.routes, strict=True):
            (x0, y0), *middle, (x1, y1) = route
            up, down = (boxes[end.part].inset if end.part else 0 for end in (each.source, each.target))
            wire(inside.picture, [(x0, y0 - up), *middle, (x1, y1)], each.kind, each.tip, beyond=down)
        for part, node in nodes.items():
            place(inside.picture, boxes[part].picture, node.x, node.y)
        return inside

    def _with_delays(self, task: Repeated, box: _Box) -> _Box:
        """Each runs from an output, up the right-hand side, to an input."""
        if not task.delays:
            return box
        self.kinds.add("delay")
        picture = Element("g")
        room, side = _LANE * len(task.delays) + 8, box.width + 8
        bottom = box.height + 2 * room
        rightmost_first = sorted(task.delays.items(), key=lambda pair: -box.pins[pair[0]])
        for n, (port, delay) in enumerate(rightmost_first, 1):
            start, end, lane = box.pins[delay.source] + 12, box.pins[port] + 12, side + _LANE * n
            low, high = room + box.height + _LANE * n, room - 6 - _LANE * n
            route = [(start, room + box.height), (start, low), (lane, low), (lane, high), (end, high), (end, room)]
            wire(picture, route, "delay", f"{port} is {delay.source} of repetition r + {bracketed(delay.dependence)}")
        texts = list(dict.fromkeys(bracketed(delay.dependence) for _, delay in rightmost_first))
        for n, text in enumerate(texts):
            label(picture, side + room, bottom / 2 + LINE * n, text, "delay")
        place(picture, box.picture, 0, room)
        return _Box(picture, side + room + width_of(*texts), bottom, box.pins, room)


def _closed(task: Task, widths: Mapping[str, float]) -> _Inside:
    rows = [(ports, sum(widths[it] + ACROSS for it in ports) - ACROSS) for ports in (task.inputs, task.outputs)]
    inside = _Inside(width=max(width for _, width in rows))
    for ports, width in rows:
        x = (inside.width - width) / 2
        for port in ports:
            inside.pins[port] = x + widths[port] / 2
            x += widths[port] + ACROSS
    return inside


def _layers(parts: list[str], wires: list[_Wire]) -> dict[str, int]:
    """Each part lies just below the lowest one that feeds it. They come in an order that the wires respect."""
    layers, order = dict.fromkeys(parts, 1), {part: n for n, part in enumerate(parts)}
    between = [(it.source.part, it.target.part) for it in wires if it.source.part and it.target.part]
    for source, target in sorted(between, key=lambda pair: order[pair[0]]):
        layers[target] = max(layers[target], layers[source] + 1)
    return layers


def _details(task: Task) -> Iterator[str]:
    if isinstance(task, Elementary):
        yield from (f"{it.file.name}:{it.function}" for it in task.implementations)
    if isinstance(task, Repeated):
        yield f"over {bracketed(task.over)}" + (f", in groups of {task.group}" if task.group else "")
        yield from [f"while {task.condition}"] * bool(task.condition)


def _tilers(task: Repeated, inner: Task) -> Iterator[_Wire]:
    for kind, tilers in (("tiler", task.tilers), ("default", task.defaults)):
        for port, tiler in tilers.items():
            ends = [End("", tiler.array), End(task.repeat, port)]
            source, target = ends if port in inner.inputs else ends[::-1]
            yield _Wire(source, target, kind, f"{KINDS[kind]} of {port}\n{_tiler_text(tiler)}".strip())


def _link_text(link: Link) -> str:
    lines = [f"{link.source} -> {link.target}"]
    if it := link.reshape:
        lines += [f"over {bracketed(it.over)}, pattern {bracketed(it.pattern)}"]
        lines += [f"from {_tiler_text(it.source)}", f"to {_tiler_text(it.target)}"]
    return "\n".join(lines)


def _tiler_text(tiler: Tiler) -> str:
    matrices = {"paving": tiler.paving, "fitting": tiler.fitting}
    words = [f"{name} {bracketed(map(bracketed, it))}" for name, it in matrices.items() if it is not None]
    return ", ".join([f"origin {bracketed(tiler.origin)}" if tiler.origin else "origin 0", *words])
