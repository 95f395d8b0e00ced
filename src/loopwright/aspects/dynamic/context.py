"""What the translation of a dynamic body works between: the script's engine, and a place in the program."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from loopwright.aspects.dynamic.values import Late
from loopwright.aspects.language import tree
from loopwright.aspects.points.written import Written


class Evaluate(Protocol):
    def __call__(self, *code: str | tree.Node) -> object:
        """JavaScript and parts of the tree, as one expression that stands in the apply's body."""


class Place(Protocol):
    def read(self, point: Written) -> Late:
        """A join point's `value`."""

    def write(self, point: Written, value: Late) -> str: ...

    def change(self, point: Written, callee: str) -> str: ...

    def state(self, name: str, first: Late) -> None:
        """Ask for a variable that lasts as long as the program."""

    def fresh(self, name: str) -> str: ...


@dataclass(frozen=True)
class Context:
    evaluate: Evaluate
    place: Place
    last: Written
    """The join point of the chain's last step."""
    moment: str
    state: Mapping[str, str]
    """The aspect's variables that some dynamic apply changes, with their names in C."""
