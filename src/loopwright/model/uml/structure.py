"""UML's composite structure: classes with ports, parts and connectors."""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from loopwright.model.language import Vector
from loopwright.model.spelling import extent_of, one_of
from loopwright.model.uml import values
from loopwright.model.uml.xmi import Node, plain

CLASSES = ("Class", "Component", "Node", "Device")
MOST_ANCESTORS = 32


class End(NamedTuple):
    node: Node
    part: Node | None
    """None for a port of the class itself."""
    port: Node


class Connector(NamedTuple):
    node: Node
    source: End
    target: End


class Structure:
    """Of a class that is a task. Each member raises `InputError` if it cannot be one."""

    def __init__(self, node: Node, parts: list[Node]) -> None:
        self.node = node
        self.ports = {port: port.name for port in ports_of(node)}
        self.parts: dict[Node, str] = {}
        for members in (self.ports, parts):
            seen: dict[str, Node] = {}
            for each in members:
                if each.name and (first := seen.setdefault(each.name, each)) is not each:
                    raise each.mistake(f"its name is already that of the element on line {first.line}")
        if nameless := next((port for port in self.ports if not port.name), None):
            raise nameless.mistake("a port needs a name")
        taken = {part.name for part in parts}
        for part in parts:
            self.parts[part] = part.name or fresh(type_of(part).name.lower() or "part", taken)
            taken.add(self.parts[part])

    @cached_property
    def connectors(self) -> list[Connector]:
        """The order of the ends says nothing: the ports' directions do."""
        found = []
        for node in members_of(self.node, "ownedConnector"):
            ends = [self._end(each, node) for each in node.all("end")]
            if len(ends) != 2:
                raise node.mistake(f"a connector needs two ends, and this has {len(ends)}")
            first_gives, second_gives = (is_input(end.port) == (end.part is None) for end in ends)
            if first_gives == second_gives:
                verb = "give" if first_gives else "take"
                raise node.mistake(f"`{ends[0].port.name}` and `{ends[1].port.name}` both {verb} data")
            found.append(Connector(node, ends[not first_gives], ends[first_gives]))
        return found

    def _end(self, node: Node, connector: Node) -> End:
        port, part = node.reference("role"), node.reference("partWithPort")
        if port is None or port.kind != "Port":
            raise connector.mistake("each end must have a port of this file as its `role`")
        if part is None and port in self.ports:
            return End(node, None, port)
        owners = [it for it in ([part] if part else self.parts) if it in self.parts and _has_port(it, port)]
        if len(owners) != 1:
            raise connector.mistake(
                f"`partWithPort` must name a part of `{self.node.name}` that has the port `{port.name}`"
            )
        return End(node, owners[0], port)


def _has_port(part: Node, port: Node) -> bool:
    return port.parent in _lineage(type_of(part))


def members_of(owner: Node, feature: str) -> list[Node]:
    """The inherited ones first."""
    return [member for each in reversed(_lineage(owner)) for member in each.all(feature)]


def _lineage(owner: Node) -> list[Node]:
    found = [owner]
    for each in found:
        for generalization in each.all("generalization"):
            found += [it for it in generalization.references("general") if it not in found]
            if len(found) > MOST_ANCESTORS:
                raise owner.mistake(f"a class may inherit from at most {MOST_ANCESTORS - 1} others")
    return found


def ports_of(owner: Node) -> list[Node]:
    return [it for it in members_of(owner, "ownedAttribute") + members_of(owner, "ownedPort") if it.kind == "Port"]


def properties_of(owner: Node) -> list[Node]:
    return [it for it in members_of(owner, "ownedAttribute") if it.kind != "Port"]


def class_of(node: Node) -> Node | None:
    """Of a part or an instance."""
    found = node.reference("classifier" if node.kind == "InstanceSpecification" else "type")
    return found if found and found.kind in CLASSES else None


def type_of(part: Node) -> Node:
    if not (found := class_of(part)):
        elsewhere = f", not `{address[:80]}`" if (address := part.address("type")) else ""
        raise part.mistake(f"a part needs a class of this file as its type{elsewhere}")
    return found


def is_input(port: Node) -> bool:
    if not (flow := port.stereotype("FlowPort")):
        raise port.mistake("a task's port needs the stereotype FlowPort, with the direction `in` or `out`")
    if (direction := flow.text("direction").lower() or "inout") not in ("in", "out"):
        raise port.mistake(f"its direction is `{direction[:60]}`; an array is written once, so make it `in` or `out`")
    return (direction == "in") != is_true(port.text("isConjugated"))


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")


def shape_of(node: Node) -> Vector | None:
    """Of a port or a part: from Shaped, or else from a multiplicity other than 1."""
    if shaped := node.stereotype("Shaped"):
        allow_only(shaped, "shape")
        if text := shaped.text("shape"):
            return values.vector(text, shaped.where)
    for bound in node.all("upperValue"):
        if (extent := extent_of(value_of(bound))) != 1:
            return ["*" if extent == -1 else extent]
    return [] if shaped else None


def value_of(specification: Node) -> str:
    """XMI leaves out the value of a literal that is 0."""
    is_number = specification.kind in ("LiteralInteger", "LiteralUnlimitedNatural")
    return next(iter(specification.texts("value", "body", "symbol")), "0" * is_number)


def allow_only(stereotype: Node, *tags: str) -> None:
    """A misspelt tag must not pass for one that was left at its default."""
    known = [*map(plain, tags), "base", "eannotations"]
    for name in (*stereotype.attributes, *stereotype.children):
        if name not in known:
            one_of(name, tags, "the tag", stereotype.where)


def fresh(name: str, taken: Container[str]) -> str:
    count, candidate = 1, name
    while candidate in taken:
        count += 1
        candidate = f"{name}_{count}"
    return candidate
