"""The tree of lines that a model is lowered to."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from loopwright.model.lowered import Origin

_INDENT = "    "


@dataclass
class Block:
    """Statements between braces. Declarations go to the top, where they do not part neighbouring loops."""

    head: str = ""
    in_loop: bool = False
    in_parallel_loop: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    """What the pragmas of the loops around it have said."""
    first: list[str] = field(default_factory=list)
    last: list[str] = field(default_factory=list)
    items: list[str | Block] = field(default_factory=list)
    origin: Origin | None = None
    """With one, it has no braces of its own, and shares `first` and `last` with the block around it."""

    def add(self, *lines: str) -> None:
        self.items += lines

    def nested(self, head: str) -> Block:
        self.items.append(inner := Block(head, self.in_loop, self.in_parallel_loop, self.choices))
        return inner

    def marked(self, path: str, task: str, where: str) -> Block:
        self.items.append(inner := replace(self, items=[], origin=Origin(path, task, where, 0, 0)))
        return inner

    @property
    def has_only_loops(self) -> bool:
        """Apart from its declarations and its clean-up."""
        return all(
            each.startswith("#")
            if isinstance(each, str)
            else each.has_only_loops
            if each.origin
            else each.head.startswith("for (")
            for each in self.items
        )

    def print(self, lines: list[str], origins: list[Origin], depth: int = 0) -> None:
        start, margin = len(lines), _INDENT * depth
        if self.origin:
            place = re.sub(r"^[^:]*/", "", self.origin.where)
            lines.append(margin + comment(f"{self.origin.path}, at {place}" if place else self.origin.path))
            self._print_all(self.items, lines, origins, depth)
            origins.append(self.origin._replace(first=start + 1, last=len(lines)))
        else:
            lines.append(f"{margin}{self.head} {{")
            self._print_all([*self.first, *self.items, *self.last], lines, origins, depth + 1)
            lines.append(f"{margin}}}")

    @staticmethod
    def _print_all(items: list[str | Block], lines: list[str], origins: list[Origin], depth: int) -> None:
        for item in items:
            if isinstance(item, str):
                lines.append(_INDENT * depth + item)
            else:
                item.print(lines, origins, depth)


def comment(text: str) -> str:
    """Whatever is in the text, it stays inside."""
    plain = "".join(each if each.isprintable() and each != "\\" else " " for each in text)
    return f"/* {re.sub(r'(?<=[*])/|(?<=/)[*]|(?<=[?])[?]', lambda found: f' {found[0]}', plain)} */"
