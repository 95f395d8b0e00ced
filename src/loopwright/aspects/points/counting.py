"""What the header of a `for` says about its counter, as written."""

from __future__ import annotations

from typing import NamedTuple

from loopwright.source.written.tree import Node

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "!=": "!=", "==": "=="}


class Step(NamedTuple):
    sign: int
    amount: Node | None
    """None for 1."""

    @property
    def value(self) -> int | None:
        size = constant(self.amount) if self.amount else 1
        return None if size is None else self.sign * size


class Counting(NamedTuple):
    name: str
    first: Node | None
    comparison: Node | None
    relation: str
    """With the counter on the left."""
    bound: Node | None
    step: Step | None

    @property
    def iterations(self) -> int | None:
        first, bound, step = constant(self.first), constant(self.bound), self.step and self.step.value
        if first is None or bound is None or not step or not self.approaches:
            return None
        if self.relation == "!=":
            return (bound - first) // step if (bound - first) % step == 0 and (bound - first) * step >= 0 else None
        distance = (bound - first) * (1 if step > 0 else -1) + self.relation.endswith("=")
        return max(0, -(-distance // abs(step)))

    @property
    def approaches(self) -> bool:
        """Whether it has all its parts, and steps towards its bound."""
        if not (self.first and self.bound and self.step) or self.step.value == 0 or self.relation == "==":
            return False
        rises = (self.step.value or self.step.sign) > 0
        return self.relation == "!=" or rises == self.relation.startswith("<")


def constant(node: Node | None) -> int | None:
    value = node.value if node else None
    return value if isinstance(value, int) else None


def counting(loop: Node) -> Counting | None:
    """The counter is the variable that the header steps, or else sets. Of several, it is the one that is tested."""
    if loop.kind != "ForStmt":
        return None
    starts = {name: value for part in _parts(loop.child("init")) if (name := _target(part)) for value in [_start(part)]}
    steps = {name: _step(part, name) for part in _parts(loop.child("step")) if (name := _target(part))}
    tests = [part for part in _parts(loop.child("cond")) if part.operator in _MIRRORED]
    tested = [_name(side) for test in tests[-1:] for side in test.children]
    names = [*steps, *starts] or [name for name in tested[:1] if name]
    name = next((name for name in names if name in tested and (name in steps or not steps)), next(iter(names), ""))
    if not name:
        return None
    if name not in tested:
        return Counting(name, starts.get(name), None, "", None, steps.get(name))
    test, side = tests[-1], tested.index(name)
    relation = _MIRRORED[test.operator] if side else test.operator
    return Counting(name, starts.get(name), test, relation, test.children[1 - side], steps.get(name))


def _parts(clause: Node | None) -> list[Node]:
    """Those between its commas."""
    found, pending = [], clause.children[::-1] if clause else []
    while pending:
        node = pending.pop().bare
        if node.operator == ",":
            pending += node.children[::-1]
        else:
            found.append(node)
    return found


def _name(node: Node) -> str:
    return node.bare.name if node.bare.kind == "DeclRefExpr" else ""


def _operator(node: Node) -> str:
    return node.operator or (node.name.removeprefix("operator") if node.kind == "CXXOperatorCallExpr" else "")


def _operands(node: Node) -> list[Node]:
    return [child for child in node.children if child.role != "callee"]


def _target(part: Node) -> str:
    if part.kind == "VarDecl":
        return part.name
    operator = _operator(part)
    changes = operator.strip("x") in ("++", "--") or (operator.endswith("=") and operator not in _MIRRORED)
    return _name(_operands(part)[0]) if changes and _operands(part) else ""


def _start(part: Node) -> Node | None:
    return part.child("init") if part.kind == "VarDecl" else _operands(part)[-1] if _operator(part) == "=" else None


def _step(part: Node, name: str) -> Step | None:
    operator, last = _operator(part).strip("x"), _operands(part)[-1]
    if operator in ("++", "--", "+=", "-="):
        return Step(1 if operator[0] == "+" else -1, last if operator[1] == "=" else None)
    if operator == "=" and last.bare.operator in ("+", "-") and len(last.bare.children) == 2:
        left, right = last.bare.children
        if _name(left) == name:
            return Step(1 if last.bare.operator == "+" else -1, right)
        if _name(right) == name and last.bare.operator == "+":
            return Step(1, left)
    return None
