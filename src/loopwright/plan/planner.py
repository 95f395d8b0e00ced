"""From a kernel to a plan: guard, loops and scratch memory, ready to print."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from loopwright.concepts.pivoting import pivoting_in
from loopwright.concepts.reference import Reference
from loopwright.concepts.symmetric import symmetric_pairs
from loopwright.ir.build import TRUE, conjunction, index, negation
from loopwright.ir.expr import Const, Expr, Symbol
from loopwright.ir.kernel import Argument, Cell, Derivation, Kernel, Linkage
from loopwright.ir.names import Names
from loopwright.ir.refusal import Declined
from loopwright.ir.statement import statements
from loopwright.ir.tree import (
    Assign,
    Block,
    Let,
    free_symbols,
    loops,
    walk,
    writes,
)
from loopwright.options import ANYTHING, Choices
from loopwright.plan.advice import near_misses
from loopwright.plan.claims import require_as_parallel
from loopwright.plan.gains import Gains
from loopwright.plan.guard import Check, Guard, guard_of, magnitude_check
from loopwright.plan.in_place import allowing_in_place
from loopwright.plan.long_bodies import with_one_statement
from loopwright.plan.lowering import Lowering
from loopwright.plan.nest import Nest
from loopwright.plan.normal_form import assume_deepest_run, with_plain_arrays, with_plain_loops, with_private_scratch
from loopwright.plan.obstacles import no_gain
from loopwright.plan.pairing import with_paired_products
from loopwright.plan.scheduler import Scheduler
from loopwright.plan.speculation import refuse_other_exits, with_pivoting
from loopwright.plan.user_routines import schedule_with
from loopwright.plan.work import total_work
from loopwright.polyhedra.dependences import dependences
from loopwright.polyhedra.domains import Domains
from loopwright.polyhedra.schedule import Schedule
from loopwright.polyhedra.space import OverBudget, Space
from loopwright.transforms.delinearise import delinearise
from loopwright.transforms.fused_sums import unfuse_sums
from loopwright.transforms.narrowing import narrowed
from loopwright.transforms.storage import Buffer

MOST_STATEMENTS, LONGEST_BODY = 80, 600
MOST_PROBES = 12
OPERATIONS = 8_000_000
WORTHWHILE = 150_000.0
NEGLIGIBLE = 200.0
"""A kernel whose sizes are constants, and give it less work than this, is not even generated."""


@dataclass(frozen=True)
class Step:
    """Sets a parameter on entry, if the test holds."""

    symbol: Symbol
    source: Cell | Expr
    test: Expr


@dataclass(frozen=True)
class Plan:
    arguments: tuple[Argument, ...]
    steps: tuple[Step, ...]
    work: Expr
    guard: Guard
    sizes: tuple[Let, ...]
    """Defined once the guard has passed."""
    buffers: tuple[Buffer, ...]
    body: Block
    gains: Gains
    functions: tuple[str, ...]
    choices: Choices = ANYTHING
    replaces_threads: bool = False
    """OpenMP would have given these loops all its threads, however little work they hold."""
    linkages: tuple[Linkage, ...] = ()
    borrowed: tuple[Path, ...] = ()
    """The other sources, and their headers, whose text is in it."""

    @cached_property
    def symbols(self) -> set[Symbol]:
        """All that the kernel uses."""
        guard = self.guard
        exprs = [self.work, *(each.test for each in guard.checks), *(each.value for each in self.sizes)]
        exprs += [*guard.widest, *(expr for footprint in guard.footprints for expr in footprint.expressions)]
        exprs += [expr for room in guard.rooms for expr in (room.growth.address, room.left)]
        exprs += [index(length) for buffer in self.buffers for length in buffer.lengths]
        needed = {symbol for expr in exprs for symbol in expr.symbols} | free_symbols(self.body + guard.inspector)
        for step in self.steps:
            source = step.source
            needed |= step.test.symbols
            needed |= {source.base, *source.offset.symbols} if isinstance(source, Cell) else source.symbols
        return needed


def plan(
    kernel: Kernel,
    may_regroup: bool,
    ambitious: bool,
    references: Sequence[Reference] = (),
    choices: Choices = ANYTHING,
) -> Plan | None:
    """None if isl's budget runs out. Raises `Declined` if there is nothing to gain."""
    if not may_regroup and (claim := next((each for each in kernel.claims if each.regroups), None)):
        raise Declined("already-parallel", claim.loop, "the bits of its reduction depend on OpenMP, and must be kept")
    names, space = Names(kernel.names), Space()
    kernel = with_plain_loops(kernel, names, may_regroup)
    body = unfuse_sums(kernel.body) if may_regroup else kernel.body
    count = len(statements(body))
    if is_long := count > MOST_STATEMENTS:
        most = LONGEST_BODY if with_one_statement(body) else MOST_STATEMENTS
        if count > most:
            raise Declined("too-large", None, f"the loops hold more than {most} statements")
    try:
        with space.budget(OPERATIONS):
            planner = _Planner(kernel, Domains(space), names, may_regroup, ambitious and not is_long, choices)
            return planner.plan_as_one(body) if is_long else planner.plan(body, references)
    except OverBudget:
        return None


class _Planner:
    def __init__(
        self, kernel: Kernel, domains: Domains, names: Names, may_regroup: bool, ambitious: bool, choices: Choices
    ) -> None:
        self._kernel, self._domains, self._names = kernel, domains, names
        self._may_regroup, self._ambitious, self._choices = may_regroup, ambitious, choices
        self._lowering = Lowering(kernel, domains, names, may_regroup)

    def plan(self, body: Block, references: Sequence[Reference]) -> Plan:
        domains = self._domains
        steps, running = self._entry(body)
        pivoting = (
            pivoting_in(delinearise(body, domains), domains, self._names)
            if self._may_regroup and self._choices.library and _is_indirect(body)
            else None
        )
        copying = self._ambitious and self._choices.copies and not references and not pivoting
        body = with_plain_arrays(pivoting.body if pivoting else body, domains, self._names, self._may_regroup, copying)
        units = statements(body)
        found = dependences(domains.space, units, self._may_regroup)
        scheduler = Scheduler(domains, self._names, self._may_regroup, self._ambitious, self._choices)
        nest, references = Nest(tuple(units), tuple(found)), () if pivoting else references
        schedule = schedule_with(references, nest, scheduler, domains, self._may_regroup) if units else None
        for concept, pair in list(symmetric_pairs(scheduler.gains.concepts)):
            scheduler.gains.recognise(concept, pair)
        schedule = schedule and with_paired_products(schedule)
        refuse_other_exits(body, scheduler.gains, domains)
        extra: list[Buffer] = []
        if pivoting and schedule:
            schedule, *extra = with_pivoting(schedule, pivoting, found, domains)
        scheduler.gains.misses += near_misses(nest, scheduler.gains, self._may_regroup)
        return self._finished(body, nest, schedule, scheduler.gains, steps, running, extra)

    def plan_as_one(self, body: Block) -> Plan:
        """For a long body, which stays in the order in which it was written."""
        domains = self._domains
        steps, running = self._entry(body)
        body = with_private_scratch(body, domains, self._names)
        units = statements(with_one_statement(body) or body)
        nest = Nest(tuple(units), tuple(dependences(domains.space, units, self._may_regroup)))
        scheduler = Scheduler(domains, self._names, self._may_regroup, self._ambitious, self._choices)
        schedule = scheduler.schedule(nest)
        refuse_other_exits(body, scheduler.gains, domains)
        return self._finished(body, nest, schedule, scheduler.gains, steps, running)

    def _entry(self, body: Block) -> tuple[list[Step], Check]:
        steps = [Step(each.symbol, each.source, _is_reached(each, self._domains)) for each in self._kernel.derivations]
        return steps, Check(assume_deepest_run(body, self._domains), "a loop does not run")

    def _finished(
        self,
        body: Block,
        nest: Nest,
        schedule: Schedule | None,
        gains: Gains,
        steps: Sequence[Step],
        running: Check,
        extra: Sequence[Buffer] = (),
    ) -> Plan:
        """With its guard and its loops, if the schedule gains enough."""
        kernel, domains, units, found = self._kernel, self._domains, list(nest.statements), list(nest.dependences)
        gains.loops = {each.counter: each.span for each in loops(body)}
        work = total_work(dict.fromkeys(each.work for each in gains.steps))
        if schedule is None or (isinstance(work, Const) and abs(work.value) < NEGLIGIBLE):
            refusal = no_gain(units, found, gains)
            refusal.similar = tuple({each.concept.name: each.difference for each in gains.misses}.items())
            raise refusal
        gains.note_copies(units)
        cells = list({each.symbol: each for each in kernel.derivations if isinstance(each.source, Cell)}.values())
        guard = allowing_in_place(guard_of(kernel, body, cells, domains, self._names), nest, gains)
        require_as_parallel(kernel.claims, nest, gains, inspects=bool(guard.inspector and not guard.widest))
        loops_made, buffers = self._lowering.lowered(schedule, units, found, guard)
        magnitude = magnitude_check(_in_bounds(body))
        checks = tuple(each for each in (magnitude, running, *guard.checks) if each.test != TRUE)
        guard = replace(guard, checks=checks, inspector=self._scheduled_inspector(guard))
        made = Plan(
            (),
            tuple(steps),
            work,
            guard,
            tuple(self._lowering.sizes),
            (*buffers, *extra),
            loops_made,
            gains,
            kernel.functions,
            self._choices,
            any(each.on_threads for each in kernel.claims),
        )
        return replace(made, arguments=tuple(each for each in kernel.arguments if each.symbol in made.symbols))

    def _scheduled_inspector(self, guard: Guard) -> Block:
        if not guard.inspector:
            return ()
        units = statements(guard.inspector)
        if len(units) > MOST_PROBES:  # They all write one array, so every pair of them would be compared.
            units = statements(with_one_statement(guard.inspector) or guard.inspector)
        found = dependences(self._domains.space, units, may_regroup=False)
        schedule = Scheduler(
            self._domains, self._names, may_regroup=False, ambitious=False, choices=self._choices
        ).schedule(Nest(tuple(units), tuple(found)))
        block, buffers = self._lowering.lowered(schedule, units, found, guard)
        if buffers:
            raise Declined("unknown-footprint", None, "finding which elements it touches would need memory of its own")
        return narrowed(block, self._names)


def _is_reached(derivation: Derivation, domains: Domains) -> Expr:
    stays = (negation(domains.runs(context)) for context in derivation.unless)
    return conjunction(*stays, domains.runs(derivation.context))


def _is_indirect(body: Block) -> bool:
    return any(target.indirections for target in writes(body))


def _in_bounds(body: Block) -> set[Symbol]:
    """The parameters that decide which iterations run."""
    control = (node for node in walk(body) if not isinstance(node, Assign))
    found = {symbol for node in control for expr in node.expressions for symbol in expr.symbols}
    return {each for each in found if each.role == "parameter" and each.type.integral}
