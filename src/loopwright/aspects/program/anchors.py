"""What lets a join point outlive the parse that it came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from loopwright.aspects.program.draft import Edit
from loopwright.source.written.tree import Facts, Key, Mention, Node
from loopwright.source.written.types import Type

if TYPE_CHECKING:
    from loopwright.aspects.program.file import SourceFile


class Promise(NamedTuple):
    """Stands for the first node that `accepts`, from `offset` on in the text of an edit."""

    edit: Edit
    offset: int
    accepts: Callable[[Node], bool]
    skips: int = 0
    """How many such nodes come first."""
    last: int | None = None
    """The offset of its last character, if it may be several statements. Code that goes after it goes there."""


@dataclass(eq=False, slots=True)
class Anchor:
    file: SourceFile
    key: Key
    node: Node | None
    """None until it is asked for in the latest parse."""
    point: Any = None
    """The one join point of this node."""
    promise: Promise | None = None
    tails: dict[str, Edit | int] | None = None
    """Where the text ends that was last inserted after the node, or first inside it."""


class Known:
    """An oracle that holds its answers, and so keeps no parse alive."""

    def __init__(self, type: Type | None, value: int | float | None = None, facts: Facts | None = None) -> None:
        self._type, self._value, self._facts = type, value, facts or Facts()

    def type(self, node: Node) -> Type | None:
        return self._type

    def value(self, node: Node) -> int | float | None:
        return self._value

    def facts(self, node: Node) -> Facts:
        return self._facts

    def local(self, node: Node) -> Node | None:
        return None

    def mentions(self, node: Node, name: str) -> list[Mention]:
        return []

    def string(self, node: Node) -> str:
        return ""

    def hides_call(self, node: Node) -> bool:
        return False


def severed(top: Node, copies: dict[Node, Node]) -> Node:
    """A copy that has no parent and does not need Clang. `copies` gains each node in it."""
    for node in reversed([top, *top.descendants()]):
        known = Known(node.type, node.value if node.is_expression else None, node.facts)
        copy = copies[node] = Node(node.kind, node.start, node.end, node.name, known)
        for field in ("name_span", "operator", "role", "naked", "macro", "loose_start", "loose_end", "repeats", "key"):
            setattr(copy, field, getattr(node, field))
        copy.children = [copies[child] for child in node.children]
    return copies[top]
