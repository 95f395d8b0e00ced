"""Running statements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from loopwright.ir.build import cast, compare, disjunction, negation
from loopwright.ir.expr import Expr, Op
from loopwright.ir.refusal import Declined
from loopwright.ir.speculation import leaving_if
from loopwright.lift.branches import fork
from loopwright.lift.calls import Calls
from loopwright.lift.checks import ENDS_EARLY, HALTS, rule_out
from loopwright.lift.control import cases_in, halts, kind_of, last_step, marked, skips_ahead, switch_parts
from loopwright.lift.exits import complains, gives_up, is_bounds_check, is_on_elements, is_on_values
from loopwright.lift.expressions import Expressions
from loopwright.lift.hopes import IN_BOUNDS, QUIET
from loopwright.lift.jumps import Escape, SetResult
from loopwright.lift.loops import Loops
from loopwright.lift.memory import Memory
from loopwright.lift.scopes import Scopes
from loopwright.lift.values import UNDEFINED, Address, Value
from loopwright.source import Unit
from loopwright.source import syntax as s
from loopwright.source.cpp.sweeps import ALGORITHMS

MOST_STEPS = 10_000
DEEPEST_BRANCH = 60
Action = Callable[[], Value | None]


@dataclass(frozen=True, eq=False)
class _EndOfSwitch(s.Stmt):
    """Where a `break` goes, among the statements that are still to run."""


class Statements:
    def __init__(self, scopes: Scopes, memory: Memory, unit: Unit) -> None:
        self.scopes = scopes
        self.expressions: Expressions = Expressions(
            scopes, memory, lambda: self.calls, self._run_inside, unit.signed_wraps
        )
        self.calls: Calls = Calls(self.expressions, unit, self._run_function)
        self.loops = Loops(self.expressions, self._run_iteration)
        self._on_break: Callable[[], None] | None = None
        self._in_loop = False
        self._result: tuple[Address, s.Type] | None = None
        self._steps = self._depth = 0

    def run(self, statements: Sequence[s.Stmt]) -> Value | None:
        """Runs until the end, a `continue` or a `return`. Gives None if control leaves by a `break` instead."""
        pending = list(reversed(statements))
        while pending:
            statement = pending.pop()
            self._count(statement)
            match statement:
                case s.Block(statements=inner):
                    pending += reversed(inner)
                case s.Sweep(body=body):
                    pending.append(body)
                case s.Other() if following := marked(statement):
                    pending.append(following)
                case s.If() | s.Other() if isinstance(statement, s.If) or switch_parts(statement):
                    if skips_ahead(statement, _has(pending, _is_end_of_switch)):
                        # What follows runs only on the sides that get to it, so it moves into the branch.
                        return self._branch(statement, pending[::-1])
                    if self._branch(statement, None) is None:
                        return None
                case s.Other(label=label) if label and _has(pending, _is_label(label)):
                    _skip_to(pending, _is_label(label))
                case s.Break() if _has(pending, _is_end_of_switch):
                    _skip_to(pending, _is_end_of_switch)
                case s.Continue() if self._in_loop:
                    break
                case s.Break() if self._on_break:
                    self._on_break()
                    return None
                case s.Return(value=value) if self._result and not self._in_loop:
                    self._return(value)
                    break
                case _:
                    self._simple(statement)
        return UNDEFINED

    def _simple(self, statement: s.Stmt) -> None:
        match statement:
            case SetResult(expr=value):
                self._return(value)
            case s.Evaluate(expr=expr):
                self.expressions.run(expr)
            case s.Declare(variable=variable, value=value) if self.scopes.liveness.is_automatic(variable):
                place = self.expressions.declare(variable, variable.type, statement.span)
                if value is not None:
                    self.expressions.initialise(place, variable.type, value)
            case s.Declare() | _EndOfSwitch():
                pass
            case s.Loop():
                if statement.start:
                    self.run([statement.start])
                self.loops.lift(statement)
            case s.Other(what=what) if what.startswith(s.TOO_DEEP):
                raise Declined("too-large", statement.span, f"{what} is not supported")
            case s.Other(what=what, jumps=False):
                raise Declined("unsupported", statement.span, f"{what} is not supported")
            case _:
                raise Declined(
                    "early-exit",
                    statement.span,
                    "control may jump into or out of the loop, so its later iterations may not run",
                    "test the condition after the loop, if the rest of the loop does no harm",
                )

    # Branches

    def _branch(self, statement: s.Stmt, rest: list[s.Stmt] | None) -> Value | None:
        if self._depth >= DEEPEST_BRANCH:
            raise Declined("too-large", statement.span, f"more than {DEEPEST_BRANCH} conditions lead here")
        self._depth += 1
        try:
            return self._if(statement, rest) if isinstance(statement, s.If) else self._switch(statement, rest)
        finally:
            self._depth -= 1

    def _if(self, statement: s.If, rest: list[s.Stmt] | None) -> Value | None:
        test = self.expressions.test(statement.test)

        def side(first: s.Stmt | None) -> Action:
            return lambda: self.run([*([first] if first else []), *(rest or [])])

        # Without an `else`, a helper that has not returned goes on to what follows.
        fallen = rest[0] if rest and isinstance(last_step(statement.then), s.Return) and halts(rest[0]) else None
        sides = (True, statement.then, statement.otherwise), (False, statement.otherwise or fallen, statement.then)
        for when, taken, other in sides:
            why = taken and self._why_not(taken, test if when else negation(test), rest)
            if why and rule_out(self.expressions.integers, test, when, why):
                return side(other)()
        if self._is_about_an_empty_range(test):
            is_empty = isinstance(test, Op) and test.op == "=="
            if rule_out(self.expressions.integers, test, is_empty, ENDS_EARLY):
                return side(statement.otherwise if is_empty else statement.then)()
        for when, taken, other in sides if self.loops.depth and is_on_values(statement.test) else ():
            if taken and self._needs_the_original(taken, statement.test, rest):
                self.scopes.store.trail.emit(leaving_if(test if when else negation(test), statement.span))
                return side(other)()
        return self._fork(statement, test, side(statement.then), side(statement.otherwise), rest)

    def _why_not(self, side: s.Stmt, test: Expr, rest: list[s.Stmt] | None) -> str | None:
        """What the guard would say if this side were taken, where it is better left to the guard."""
        if halts(side):
            return HALTS
        last = last_step(side)
        if self._leaves(side, rest) or isinstance(last, Escape):
            return ENDS_EARLY
        if complains(side) and (test.invariant or isinstance(last, s.Return) or is_bounds_check(test)):
            return QUIET
        return IN_BOUNDS if gives_up(side) and is_bounds_check(test) else None

    def _needs_the_original(self, side: s.Stmt, test: s.Expr, rest: list[s.Stmt] | None) -> bool:
        """Whether a kernel can do no more on this side of a test of the data than to note it, and give way."""
        is_outermost = self.loops.depth == 1 and self._in_loop and not _has(rest or [], _is_end_of_switch)
        stops = isinstance(last_step(side), s.Break) and is_outermost and is_on_elements(test)
        return stops or halts(side) or complains(side) or self._leaves(side, rest)

    def _is_about_an_empty_range(self, test: Expr) -> bool:
        """`if (first == last) return`, in a standard algorithm that runs once, and so has little to do if it holds."""
        call = self.scopes.calls[-1] if self.scopes.calls else None
        is_algorithm = (
            isinstance(call, s.Call) and call.function.system and call.function.name.lstrip("_") in ALGORITHMS
        )
        return is_algorithm and not self.loops.depth and isinstance(test, Op) and test.op in ("==", "!=")

    def _leaves(self, side: s.Stmt, rest: list[s.Stmt] | None) -> bool:
        """Whether it ends in a jump that `run` cannot follow."""
        last = last_step(side)
        if isinstance(last, s.Other) and kind_of(last) == "goto":
            return not _has(rest or [], _is_label(last.label))
        return isinstance(last, s.Return) and (self._in_loop or not self._result)

    def _switch(self, statement: s.Stmt, rest: list[s.Stmt] | None) -> Value | None:
        parts = switch_parts(statement)
        assert parts
        body = parts[1].statements if isinstance(parts[1], s.Block) else (parts[1],)
        entries = {n: labels for n, each in enumerate(body) if (labels := _cases_before(each))}
        found = [label for labels in entries.values() for label in labels]
        if len(found) != len(list(cases_in(parts[1]))) or any(len(label.parts) > 2 for label in found):
            raise Declined("unsupported", statement.span, "a case label is a range, or lies inside another statement")
        value = self.expressions.number(parts[0])

        def entering(position: int) -> Action:
            return lambda: self.run([*body[position:], _EndOfSwitch(statement.span), *(rest or [])])

        def trying(position: int, otherwise: Action) -> Action:
            constants = [label.parts[0] for label in entries[position] if isinstance(label.parts[0], s.Expr)]
            tests = (compare("==", value, cast(self.expressions.number(each), value.type)) for each in constants)
            test = disjunction(*tests)
            return lambda: self._fork(
                statement, self.expressions.integers.test(test), entering(position), otherwise, rest
            )

        if len(entries) > DEEPEST_BRANCH:
            raise Declined("too-large", statement.span, f"the switch has more than {DEEPEST_BRANCH} cases")
        default = next((n for n, labels in entries.items() if "default" in map(kind_of, labels)), len(body))
        action = entering(default)
        for position in reversed([n for n in entries if n != default]):
            action = trying(position, action)
        return action()

    def _fork(
        self, statement: s.Stmt, test: Expr, then: Action, otherwise: Action, rest: list[s.Stmt] | None
    ) -> Value | None:
        return fork(
            self.scopes,
            test,
            then,
            otherwise,
            statement.span,
            lambda owner: rest is not None or self.scopes.is_needed_after(statement, owner),
        )

    # Bodies

    def _return(self, value: s.Expr | None) -> None:
        assert self._result
        place, type = self._result
        if value and type.kind == "void":
            self.expressions.run(value)
        elif value:
            self.expressions.initialise(place, type, value)

    def _run_iteration(self, body: s.Stmt, on_break: Callable[[], None]) -> bool:
        return self._run_body([body], on_break, self._result)

    def _run_function(self, body: s.Block, result: Address, type: s.Type) -> None:
        self._run_body([body], None, (result, type))

    def _run_inside(self, statements: Sequence[s.Stmt]) -> None:
        """Those of a statement expression, which control cannot be followed out of."""
        self._run_body(statements, None, None)

    def _run_body(
        self, body: Sequence[s.Stmt], on_break: Callable[[], None] | None, result: tuple[Address, s.Type] | None
    ) -> bool:
        outer = self._on_break, self._in_loop, self._result
        self._on_break, self._in_loop, self._result = on_break, on_break is not None, result
        try:
            return self.run(body) is not None
        finally:
            self._on_break, self._in_loop, self._result = outer

    def _count(self, statement: s.Stmt) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Declined("too-large", statement.span, "the loop, with the functions that it calls, is too large")


def _labels_before(statement: s.Stmt) -> list[s.Other]:
    labels = []
    while isinstance(statement, s.Other) and (following := marked(statement)):
        labels.append(statement)
        statement = following
    return labels


def _cases_before(statement: s.Stmt) -> list[s.Other]:
    return [label for label in _labels_before(statement) if not label.label]


def _is_label(name: str) -> Callable[[s.Stmt], bool]:
    return lambda statement: any(label.label == name for label in _labels_before(statement))


def _is_end_of_switch(statement: s.Stmt) -> bool:
    return isinstance(statement, _EndOfSwitch)


def _has(statements: list[s.Stmt], is_wanted: Callable[[s.Stmt], bool]) -> bool:
    return any(map(is_wanted, statements))


def _skip_to(pending: list[s.Stmt], is_wanted: Callable[[s.Stmt], bool]) -> None:
    while not is_wanted(pending[-1]):
        pending.pop()
