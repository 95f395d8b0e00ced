"""A place in the program where dynamic bodies run, when it is not a call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from loopwright.aspects import model
from loopwright.aspects.dynamic.values import Late, named, of_program
from loopwright.aspects.points.written import Written
from loopwright.aspects.refusal import Refusal
from loopwright.aspects.rewriting.uses import is_store
from loopwright.errors import InputError
from loopwright.source.written.tree import CALLS, FUNCTIONS, LOOPS, Node

_JUMPS = ("ReturnStmt", "BreakStmt", "ContinueStmt", "GotoStmt")
_ACTING = CALLS | {"StmtExpr", "VAArgExpr", "CXXNewExpr", "CXXDeleteExpr"}


class Body(NamedTuple):
    guard: str
    """What is left of its conditions for the program to test."""
    lines: list[str]

    @property
    def guarded(self) -> list[str]:
        return [f"if ({self.guard}) {self.lines[0]}", *self.lines[1:]] if self.guard else self.lines

    def marking(self, flag: str) -> list[str]:
        """It sets `flag` if it runs."""
        return Body(f"{self.guard} && ({flag} = 1)" if self.guard else "", self.lines).guarded


def has_effects(node: Node) -> bool:
    return any(is_store(each) or each.kind in _ACTING for each in (node, *node.descendants()))


@dataclass
class Site:
    point: Written
    names: Iterator[int]
    moment: str = "before"
    """That of the body which is being translated."""
    bodies: defaultdict[str, list[Body]] = field(default_factory=lambda: defaultdict(list))
    """By their moments."""
    blame: Callable[[str], InputError] = Refusal
    """Makes an error about the latest apply that came here."""
    cause: str = ""
    needs: dict[str, None] = field(default_factory=dict)
    """Code that must stand before the function, in order."""

    def fresh(self, name: str) -> str:
        return f"lw_{''.join(filter(str.isalnum, name))}_{next(self.names)}"

    def refusal(self, cause: str) -> Refusal:
        return self.point.source.refusal(self.point.node, cause)

    def read(self, point: Written) -> Late:
        node = point.node
        if node.is_declaration:
            self._check_visible(point, node)
            return of_program(node.name, node.type)
        if has_effects(node):
            raise point.source.refusal(node, f"reading `{point.source.code(node)}` again would repeat its effects")
        for each in (node, *node.descendants()):
            if each.kind == "DeclRefExpr" and each.local:
                self._check_visible(point, each.local)
        return of_program(f"({point.source.code(node)})", node.type)

    def _check_visible(self, point: Written, declaration: Node) -> None:
        here = self.point.node
        holders = (*FUNCTIONS, *LOOPS, "CompoundStmt", "IfStmt", "SwitchStmt")
        scope = declaration.enclosing(holders)
        is_inside = scope is None or scope is here or any(scope is each for each in here.ancestors())
        is_parameter = declaration.kind == "ParmVarDecl"
        is_earlier = is_parameter or declaration.start < (here.end if self.moment == "after" else here.start)
        is_own = scope is here and not is_parameter
        if point.source is self.point.source and (is_own or not (is_inside and is_earlier)):
            raise self.refusal(f"`{declaration.name}` is not in scope where this apply runs")

    def write(self, point: Written, value: Late) -> str:
        target = self.read(point)
        kind = point.node.type
        if kind and (kind.const or kind.plain.const or kind.is_array):
            raise point.source.refusal(point.node, f"`{target.raw}` cannot be assigned, since it is `{kind.spelling}`")
        return assignment(target, value)

    def change(self, point: Written, callee: str) -> str:
        raise self.refusal("`change` needs the chain to end at the call, or at one of its arguments")

    def lines(self, moment: str) -> list[str]:
        return [line for body in self.bodies[moment] for line in body.guarded]

    def weave(self) -> None:
        point = self._statement()
        node = point.node
        is_whole = node.kind == "CompoundStmt" and node.parent is not None and node.parent.kind in FUNCTIONS
        before, instead, after = (self.lines(moment) for moment in ("before", "instead", "after"))
        if self.point.node.kind == "ParmVarDecl":
            before, after = [*before, *after], []
        if after and node.kind in _JUMPS:
            raise self.refusal("nothing runs after this statement")
        if instead and not all(body.guard for body in self.bodies["instead"]):
            model.perform(point, "insert", ["replace", "\n".join([*before, *instead, *after])])
            return
        if instead:
            taken = self.fresh("is_taken")
            marked = (line for body in self.bodies["instead"] for line in body.marking(taken))
            before += ["{", f"int {taken} = 0;", *marked, f"if (!{taken}) {{"]
        if before:
            model.perform(point, "insert", ["before", "\n".join(before)])
        if instead:
            model.perform(point, "insert", ["after", "}}"])
        if after and is_whole:
            model.perform(model.get(point, "parent"), "insertReturn", ["\n".join(after)])
        elif after:
            model.perform(point, "insert", ["after", "\n".join(after)])

    def _statement(self) -> Written:
        """What stands for the join point: a function's body, or the statement that always evaluates an expression."""
        node, point = self.point.node, self.point
        if node.kind == "ParmVarDecl":
            point = model.get(point, "parent")
        if point.node.kind in FUNCTIONS:
            body: Written = model.get(point, "body")
            return body
        while not point.node.is_statement:
            parent: Written = model.get(point, "parent")
            is_optional = parent.node.operator in ("&&", "||") or parent.node.kind == "ConditionalOperator"
            if (is_optional and parent.node.children[0] is not point.node) or self.bodies["instead"]:
                raise self.refusal("this is only a part of its statement; apply to the statement, or to a call")
            point = parent
        if point.node.role in ("cond", "step", "init") and point.node.parent and point.node.parent.kind in LOOPS:
            raise self.refusal("this is in a loop's header, where no statement can run; apply to the loop's body")
        return point


def assignment(target: Late, value: Late) -> str:
    if (target.sort in ("string", "pointer")) != (value.sort in ("string", "pointer")):
        raise Refusal(f"this holds {named(target.sort)}, and cannot take {named(value.sort)}")
    return f"{target.raw} = (__typeof__({target.raw})){value.code}"
