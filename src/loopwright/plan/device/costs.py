"""What a schedule costs on a device, as formulas for the run-time's choice."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from loopwright.ir.build import apply, compare, select
from loopwright.ir.expr import Const, Expr, Symbol
from loopwright.ir.statement import Statement
from loopwright.ir.types import DOUBLE
from loopwright.plan.gains import Gains
from loopwright.plan.work import bytes_in, runs_of, scaled_work, total_work, work_in
from loopwright.polyhedra.schedule import Band, InOrder, Leaf, Library, Schedule, members, subtrees

USUAL_TEAM = 32


class Cost(NamedTuple):
    """As `lw_cost`."""

    work: Expr
    routine_work: Expr
    depth: Expr
    traffic: Expr
    launches: Expr
    blocked_work: Expr = Const(0.0, DOUBLE)


def cost_of(schedule: Schedule) -> Cost:
    terms: dict[str, list[Expr]] = defaultdict(list)

    def visit(part: Schedule, outer: tuple[Symbol, ...], runs: Expr) -> None:
        units = members(part)
        if isinstance(part, Library):
            terms["routine_work"].append(work_in(units, ()))
            terms["launches"].append(runs)
        elif isinstance(part, InOrder):
            for child in part.children:
                visit(child, outer, runs)
        elif isinstance(part, Band) and part.strategy.kind == "serial" and _has_tasks(part):
            counters = part.row[units[0]].symbols
            deepest = max(units, key=lambda each: len(each.counters))
            trips = [runs_of(deepest, {each}) for each in sorted(counters, key=str)]  # A wave goes through them all.
            is_wave = len(counters) > 1
            visit(part.child, outer if is_wave else (*outer, *counters), apply("*", runs, total_work(trips)))
        else:
            work = work_in(units, ())
            shared = [each for each in subtrees(part) if isinstance(each, Band) and each.strategy.kind == "grid"]
            counters = frozenset(it for each in shared for it in each.row[units[0]].symbols)
            threads = runs_of(units[0], counters)
            has_teams = any(each.strategy.axis == 1 for each in shared[-1:])
            threads = _at_least_one(scaled_work(USUAL_TEAM if has_teams else 1, threads))
            terms["work"].append(work)
            terms["depth"].append(apply("/", work, threads))
            terms["traffic"].append(apply("*", runs_of(units[0], outer), bytes_in(units, outer)))
            terms["launches"] += [] if isinstance(part, Leaf) and not outer else [runs]

    visit(schedule, (), Const(1.0, DOUBLE))
    return Cost(*(total_work(terms[name]) for name in Cost._fields))


def _has_tasks(schedule: Schedule) -> bool:
    return any(
        isinstance(each, Library) or (isinstance(each, Band) and each.strategy.kind == "grid")
        for each in subtrees(schedule)
    )


def _at_least_one(value: Expr) -> Expr:
    one = Const(1.0, DOUBLE)
    return value if isinstance(value, Const) else select(compare(">", value, one), value, one)


def blocked_work(gains: Gains) -> Expr:
    """What the CPU's plan does at the speed of a matrix product."""
    found = {it: None for each in gains.steps if each.switch in ("library", "registers") for it in each.statements}
    return work_in((each for each in found if len(each.counters) >= 3 and _reuses_data(each)), ())


def _reuses_data(statement: Statement) -> bool:
    """Whether it has more iterations than operands. A time loop around it does not count."""
    moving = [{it for it in use.access.symbols if it.role == "counter"} for use in statement.uses]
    return len(set().union(*moving)) > max(2, *map(len, moving))
