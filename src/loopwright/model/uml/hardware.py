"""MARTE's hardware resources to processors, and its allocations.

A processor is the outermost resource whose description gives a role, or else an HwProcessor. A stereotype may be on a
part or on the part's class.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Literal, TypeVar, get_args

from loopwright.model.language import Allocation, Processor, Space
from loopwright.model.spelling import one_of
from loopwright.model.uml import values
from loopwright.model.uml.structure import CLASSES, class_of, fresh, properties_of, shape_of
from loopwright.model.uml.xmi import Document, Node

Meaning = TypeVar("Meaning")

_PROCESSORS = ("HwProcessor", "HwComputingResource")
_MEMORIES = ("HwRAM", "HwMemory", "HwROM")
_ROLES: dict[str, Literal["host", "device"]] = {"host": "host", "device": "device", "cpu": "host", "gpu": "device"}
_SPACES: dict[str, Space] = {**{space: space for space in get_args(Space)}, "shared": "local"}


def is_hardware(node: Node) -> bool:
    return any(name.startswith("hw") for it in _with_class(node) for name in it.stereotypes)


class Hardware:
    def __init__(self, document: Document) -> None:
        self.processors: dict[str, Processor] = {}
        self._places: dict[Node, tuple[str, Space | None]] = {}
        """What an allocation to each element means."""
        self._document = document
        instances = [it for it in document.of_kind("Property", "InstanceSpecification") if is_hardware(it)]
        used = {class_of(it) for it in instances}
        resources = instances + [it for it in document.of_kind(*CLASSES) if is_hardware(it) and it not in used]
        contents = {it: _contents(it) for it in resources if _is_processor(it)}
        inner = {it for outer, inside in contents.items() for it in inside if it is not outer}
        units = [it for it in contents if it not in inner]
        loose: dict[Node, list[Node]] = {unit: [] for unit in units}
        for memory in resources:
            if memory not in inner and _stereotypes(memory, _MEMORIES) and (unit := _user_of(memory, units)):
                loose[unit].append(memory)
        for unit in units:
            self._add(unit, contents[unit] + loose[unit])

    def _add(self, unit: Node, inside: Sequence[Node]) -> None:
        name = fresh(next((it.name for it in _with_class(unit) if it.name), "processor"), self.processors)
        role = _stated_role(unit) or _word_in([it.name for it in _with_class(unit)], _ROLES) or "host"
        rams = {it: _stated_space(it) for it in inside if _stereotypes(it, _MEMORIES)}
        memories: dict[Space, int | None] = {}
        for ram, stated in rams.items():
            is_first = "global" not in (*memories, *rams.values())
            rams[ram] = space = stated or ("global" if is_first or role == "host" else "local")
            size = _tag(ram, _MEMORIES, "memorySize")
            memories.setdefault(space, values.data_size(size, ram.where) if size else None)
        for member in (unit, *inside):
            for each in _with_class(member):
                self._places.setdefault(each, (name, rams.get(member)))
        self.processors[name] = Processor(role, _count(unit), memories, where=unit.where)

    def allocations(self, subjects: Mapping[Node, Sequence[str]]) -> Iterator[Allocation]:
        """Of the classes, parts and ports that have these names. A Distribute's tilers are not kept."""
        for node in self._document.of_kind("Abstraction", "Dependency"):
            if not node.stereotype("Allocate", "Distribute"):
                continue
            for client in node.references("client"):
                element = class_of(client) or client if client.kind == "InstanceSpecification" else client
                for subject in subjects.get(element, ()):
                    yield from (self._allocation(node, subject, element, it) for it in _suppliers(node))

    def _allocation(self, node: Node, subject: str, client: Node, supplier: Node) -> Allocation:
        if supplier not in self._places:
            raise node.mistake(f"`{supplier.name}` is not an HwProcessor, or an HwRAM that belongs to one")
        processor, memory = self._places[supplier]
        if client.kind == "Port":
            memory = memory or one_of(node.note("memory") or "global", get_args(Space), "the memory", node.where)
        elif memory:
            raise node.mistake(f"`{subject}` is a task, so it goes on a processor, and `{supplier.name}` is a memory")
        return Allocation(subject, processor, memory, where=node.where)


def _suppliers(allocation: Node) -> list[Node]:
    if not (found := allocation.references("supplier")):
        raise allocation.mistake("it needs a processor or a memory of this file as its `supplier`")
    return found


def _with_class(node: Node) -> list[Node]:
    return [node, *filter(None, [class_of(node)])]


def _stereotypes(node: Node, names: Sequence[str]) -> list[Node]:
    return [found for each in _with_class(node) for name in names if (found := each.stereotype(name))]


def _tag(node: Node, stereotypes: Sequence[str], name: str) -> str:
    return next((text for each in _stereotypes(node, stereotypes) if (text := each.text(name))), "")


def _word_in(texts: Sequence[str], meanings: Mapping[str, Meaning]) -> Meaning | None:
    words = (word.lower() for text in texts for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text))
    return next((meanings[word] for word in words if word in meanings), None)


def _stated_role(node: Node) -> Literal["host", "device"] | None:
    """From a description that is that word alone: `A host with two devices` is neither."""
    description = _tag(node, ("HwResource", *_PROCESSORS), "description")
    return _ROLES.get(re.sub(r"\W|value", "", description.lower()))


def _stated_space(memory: Node) -> Space | None:
    return _word_in([_tag(memory, _MEMORIES, "description"), *(it.name for it in _with_class(memory))], _SPACES)


def _is_processor(node: Node) -> bool:
    return not _stereotypes(node, _MEMORIES) and bool(_stated_role(node) or _stereotypes(node, _PROCESSORS))


def _contents(resource: Node) -> list[Node]:
    """Its parts at any depth, the outer ones first."""
    found, seen = [resource], set()
    for each in found:
        if (owner := class_of(each) or each) not in seen:
            seen.add(owner)
            found += properties_of(owner)
    return found[1:]


def _user_of(memory: Node, units: Sequence[Node]) -> Node | None:
    """For a memory beside the processors: the one that a connector joins it to, or else the only one."""
    beside = [unit for unit in units if unit.parent is memory.parent]
    for connector in memory.parent.all("ownedConnector") if memory.parent else ():
        ends = [end.reference("partWithPort") or end.reference("role") for end in connector.all("end")]
        if memory in ends and (unit := next((it for it in beside if it in ends), None)):
            return unit
    return beside[0] if len(beside) == 1 else None


def _count(unit: Node) -> int:
    if shape := shape_of(unit):
        return prod(values.whole_number(str(extent), unit.where) for extent in shape)
    return values.whole_number(_tag(unit, ("HwResource", *_PROCESSORS), "resMult") or "1", unit.where)
