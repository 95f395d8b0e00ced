"""Addresses that can be worked out before a statement runs, for objects that a macro in it hides."""

from __future__ import annotations

from loopwright.lift.liveness import liveness_of
from loopwright.optimiser.holds.scene import Scene
from loopwright.source import syntax as s
from loopwright.targets import holding


class Addresses:
    """Each is an `unsigned long` that follows no pointer, since the statement itself might not have."""

    def __init__(self, scene: Scene, code: s.Expr | s.Stmt, start: s.Span, writes: bool) -> None:
        self._scene, self._start, self._writes = scene, start, writes
        targets = (each.target for each in s.walk(code) if isinstance(each, s.Assign | s.Step))
        self._assigned = {each.variable for each in targets if isinstance(each, s.Name)}

    def of(self, place: s.Expr) -> str | None:
        match place:
            case s.Name(variable=variable) if self._is_in_sight(variable) and not variable.register:
                return holding.address_of(variable.spelling)
            case s.Member(record=record, offset=offset):
                return (whole := self.of(record)) and f"{whole} + {offset}"
            case s.Deref(pointer=pointer):
                return self._value(pointer)
        return None

    def _value(self, expr: s.Expr) -> str | None:
        match expr:
            case s.Name(variable=variable) if self._is_steady(variable):
                return f"(unsigned long){variable.spelling}"
            case s.Constant(value=int(value)):
                return f"{value % 2**64}UL"
            case s.Convert(operand=operand) if operand.type.kind == "array":
                return self.of(operand)
            case s.Convert(operand=operand) if expr.type.size == 8 and expr.type.kind == operand.type.kind:
                return self._value(operand)
            case s.Binary(op="+" | "-" | "*", left=left, right=right) if left.type.kind == expr.type.kind:
                scale = expr.type.element.size if expr.type.element else 1
                first, second = self._value(left), self._value(right)
                is_exact = expr.type.signed or expr.type.size == 8
                return f"({first} {expr.op} {second} * {scale})" if first and second and scale and is_exact else None
        return None

    def _is_steady(self, variable: s.Variable) -> bool:
        is_plain = variable.type.kind in ("int", "pointer") and not variable.type.volatile
        may_change = variable in self._assigned or (
            self._writes and liveness_of(self._scene.definition).escapes(variable)
        )
        return is_plain and not may_change and self._is_in_sight(variable)

    def _is_in_sight(self, variable: s.Variable) -> bool:
        is_older = variable.span.path != self._start.path or variable.span.end <= self._start.start
        is_this = variable.spelling == "this"
        return (is_older or is_this) and self._scene.unit.can_name(variable, self._start, False)
