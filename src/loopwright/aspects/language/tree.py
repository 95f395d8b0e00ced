"""A LARA file as a tree. JavaScript that only the engine needs to understand is `Plain`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import dataclass_transform

from loopwright.aspects.language.script import Script


@dataclass_transform(frozen_default=True, eq_default=False)
@dataclass(frozen=True, eq=False)
class Node:
    start: int
    end: int

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    @cached_property
    def parts(self) -> tuple["Node", ...]:
        """The nodes directly inside, in the order of the text."""
        values = (item for value in vars(self).values() for item in (value if isinstance(value, tuple) else (value,)))
        return tuple(sorted((value for value in values if isinstance(value, Node)), key=lambda node: node.start))

    def walk(self) -> Iterator["Node"]:
        pending: list[Node] = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.parts)


class Plain(Node):
    kind: str
    inside: tuple[Node, ...] = ()


# Expressions


class Name(Node):
    name: str


class Word(Node):
    """A name that is no variable's: a property, an action, a label or a join point."""

    text: str


class Constant(Node):
    value: str | float | bool | None


class Code(Node):
    """`%{ text with [[holes]] }%`."""

    pieces: tuple[str | Node, ...]


class Group(Node):
    """Parentheses, around any number of expressions."""

    items: tuple[Node, ...]


class Member(Node):
    owner: Node
    word: Word


class Named(Node):
    """The argument `name: value`."""

    name: Word
    value: Node


class Call(Node):
    callee: Node
    arguments: tuple[Node, ...]


class Unary(Node):
    operator: str
    operand: Node
    is_postfix: bool = False


class Binary(Node):
    operator: str
    left: Node
    right: Node


class Assignment(Node):
    operator: str
    target: Node
    value: Node


class Choice(Node):
    test: Node
    then: Node
    otherwise: Node


class Function(Node):
    name: Name | None
    parameters: tuple[Node, ...]
    body: Node


# Statements


class Evaluation(Node):
    expression: Node


class Variable(Node):
    target: Node
    value: Node | None
    type: str | None = None


class Declaration(Node):
    variables: tuple[Variable, ...]


class Block(Node):
    statements: tuple[Node, ...]


class If(Node):
    test: Node
    then: Node
    otherwise: Node | None


class Loop(Node):
    """`for (first; test; step)`, or `while (test)`."""

    first: Node | None
    test: Node | None
    step: Node | None
    body: Node


class Each(Node):
    """`for (variable in items)`; `of` and `for each` go over the values."""

    variable: Node
    over: str
    items: Node
    body: Node


class Case(Node):
    value: Node | None
    statements: tuple[Node, ...]


class Switch(Node):
    subject: Node
    cases: tuple[Case, ...]


class Jump(Node):
    keyword: str
    label: Word | None


# LARA's own


class Action(Node):
    """`insert`, `exec` or `def`. Without a target, it acts on the last step of the apply's chain."""

    keyword: str
    target: Node | None
    word: Word
    """The place of an insert, the action of an exec, or the attribute of a def."""
    arguments: tuple[Node, ...]
    result: Name | None = None


class Invocation(Node):
    """`call` of an aspect, or `run` or `cmd` of a tool."""

    keyword: str
    result: Name | None
    callee: Node | None
    arguments: tuple[Node, ...]


class Step(Node):
    word: Word
    alias: Name | None
    alternatives: tuple[Node, ...]

    @property
    def variable(self) -> str:
        return self.alias.name if self.alias else "$" + self.word.text.removeprefix("$")


class Select(Node):
    label: Word | None
    steps: tuple[Step, ...]
    join: Node | None = None
    """Instead of steps: labels, as `Word`s, under the `Binary` operators `::`, `&` and `+`."""


class Apply(Node):
    label: Word | None
    sources: tuple[Node, ...]
    body: tuple[Node, ...]
    is_dynamic: bool
    is_concurrent: bool
    moment: str


class Condition(Node):
    label: Word | None
    applies: tuple[Word, ...]
    test: Node


class Hook(Node):
    label: Word | None
    moment: str
    applies: tuple[Word, ...]
    body: tuple[Node, ...]


class Aspect(Node):
    name: Name
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    statics: tuple[Node, ...]
    initialize: tuple[Node, ...]
    check: Node | None
    body: tuple[Node, ...]
    finalize: tuple[Node, ...]


class Codedef(Node):
    name: Name
    parameters: tuple[Node, ...]
    code: Code


class Import(Node):
    name: str


class File(Node):
    script: Script
    items: tuple[Node, ...]

    @property
    def aspects(self) -> list[Aspect]:
        return [item for item in self.items if isinstance(item, Aspect)]
