"""What every join point has."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

from loopwright.aspects import model
from loopwright.aspects.model import action, also, attribute, join_point, query
from loopwright.aspects.program.program import Program
from loopwright.aspects.refusal import Refusal


@join_point("joinpoint", "any", "jp")
class JoinPoint:
    """Anything that a script can hold."""

    program: Program

    @classmethod
    def described(cls) -> str:
        name = next(kind.name for kind in model.kinds() if kind.cls is cls)
        return "a join point" if name in ("joinpoint", "node") else f"a join point of the kind `{name}`"

    def __repr__(self) -> str:
        return f"Joinpoint '{self.join_point_type}'"

    def __getattr__(self, name: str) -> Any:
        """Lets Python scripts use the names that other scripts do."""
        if name.startswith("_"):
            raise AttributeError(name)
        kind = model.kind_of(self.resolved())
        if member := kind.members("attribute").get(name):
            return partial(member, self) if member.parameters.listed else model.get(self, name)
        if member := kind.members("action").get(name):
            return partial(member, self)
        raise AttributeError(f"`{kind.name}` has no attribute or action `{name}`")

    def resolved(self) -> Self:
        """Itself, once it has its real class."""
        return self

    def select(self, step: str) -> list[Any]:
        """One step of a chain."""
        return model.follow(self, step)

    def walk(self) -> Iterator[JoinPoint]:
        """Its descendants, in the order written."""
        for child in self.children:
            yield child
            yield from child.walk()

    def matching(self, kind: model.Kind) -> list[JoinPoint]:
        """Its descendants of one kind."""
        return [point for point in self.walk() if isinstance(point, kind.cls)]

    @attribute
    def code(self) -> str:
        """Its text, with every edit so far."""
        raise NotImplementedError

    @attribute
    @also("joinpointType")
    def join_point_type(self) -> str:
        """Its name in this model."""
        return model.kind_of(self).name

    @attribute
    def ast_name(self) -> str:
        """The name of Clang's class for it, such as `ForStmt`."""
        raise NotImplementedError

    @query
    def instance_of(self, kind: str | list[str]) -> bool:
        """Whether it is of this kind, or of one of these."""
        return any(map(model.kind_of(self.resolved()).extends, [kind] if isinstance(kind, str) else kind))

    @attribute
    @also("astParent")
    def parent(self) -> JoinPoint | None:
        """What holds it directly."""
        return None

    @attribute
    def has_parent(self) -> bool:
        """Whether anything holds it."""
        return self.parent is not None

    @attribute
    def root(self) -> JoinPoint:
        """The program."""
        found: JoinPoint = self.program.notes["root"]
        return found

    @attribute
    def children(self) -> list[JoinPoint]:
        """What it holds directly."""
        return []

    @attribute
    def num_children(self) -> int:
        """How many children it has."""
        return len(self.children)

    @query
    @also("getChild")
    def child(self, index: int) -> JoinPoint | None:
        """One of its children, from 0."""
        children = self.children
        return children[index] if 0 <= index < len(children) else None

    @query
    @also("getDescendants")
    def descendants(self, kind: str = "joinpoint") -> list[JoinPoint]:
        """Everything of a kind inside it, in the order written."""
        return self.matching(model.kind_named(kind))

    @query
    @also("getDescendantsAndSelf")
    def descendants_and_self(self, kind: str = "joinpoint") -> list[JoinPoint]:
        """The same, after itself if it is of that kind."""
        return [self] * self.instance_of(kind) + self.descendants(kind)

    @query
    def first_jp(self, kind: str) -> JoinPoint | None:
        """Its first descendant of a kind."""
        return next(iter(self.descendants(kind)), None)

    def lineage(self) -> Iterator[JoinPoint]:
        point = self.parent
        while point:
            yield point
            point = point.parent

    @query
    @also("getAncestor", "chainAncestor")
    def ancestor(self, kind: str) -> JoinPoint | None:
        """The nearest of a kind that holds it."""
        wanted = model.kind_named(kind).cls
        return next((point for point in self.lineage() if isinstance(point, wanted)), None)

    @query
    def ast_ancestor(self, name: str) -> JoinPoint | None:
        """The nearest that holds it and whose `astName` is this, or ends in this `Decl`, `Stmt` or `Expr`."""
        is_family = name in ("Decl", "Stmt", "Expr")
        return next(
            (it for it in self.lineage() if it.ast_name == name or (is_family and it.ast_name.endswith(name))), None
        )

    @attribute
    def depth(self) -> int:
        """How many join points hold it."""
        return sum(1 for _ in self.lineage())

    @query
    def contains(self, other: JoinPoint) -> bool:
        """Whether another is inside it."""
        return any(point is self for point in other.lineage())

    @query
    def same(self, other: object) -> bool:
        """Whether the two are one."""
        return self is other

    @query
    @also("userField")
    def get_user_field(self, name: str) -> object:
        """A value that a script left on it."""
        return vars(self).get("_fields", {}).get(name)

    @action
    def set_user_field(self, name: str, value: object) -> object:
        """Leave a value on it."""
        vars(self).setdefault("_fields", {})[name] = value
        return value

    def refusal(self, cause: str) -> Refusal:
        return Refusal(cause)
