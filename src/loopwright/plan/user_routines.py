"""Schedules the statements that amount to a user's concept as a call, and leaves the others to the scheduler.

    for r:                          for r: S1(r)
        S1(r)                       for r:
        for j: S2(r, j)      ->         if (!routine(...)) { for j: S2(r, j); for j: S3(r, j) }
        for j: S3(r, j)

This comes before all other scheduling, which would part the statements or tile the loops around them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

from loopwright.concepts.alignment import Aligner
from loopwright.concepts.concept import Concept
from loopwright.concepts.equivalence import Equivalence
from loopwright.concepts.reference import Reference
from loopwright.ir.expr import Expr, Symbol
from loopwright.ir.tree import SERIAL
from loopwright.plan.graph import Group, components
from loopwright.plan.nest import Nest
from loopwright.plan.scheduler import Scheduler
from loopwright.polyhedra.domains import Domains
from loopwright.polyhedra.schedule import Band, Library, Schedule, in_order


@dataclass(frozen=True)
class _Call:
    reference: Reference
    statements: Group
    outer: tuple[Symbol, ...]
    arguments: tuple[Expr, ...]


def schedule_with(
    references: Sequence[Reference], nest: Nest, scheduler: Scheduler, domains: Domains, may_regroup: bool
) -> Schedule:
    calls: list[_Call] = []
    prefixes = dict.fromkeys(each.counters[:n] for each in nest.statements for n in range(len(each.counters)))
    # The outermost match wins, and then the one with the most statements.
    for outer in sorted(prefixes, key=len):
        for reference in sorted(references, key=lambda each: -len(each.statements)):
            while call := next(_calls(reference, nest, outer, calls, domains, may_regroup), None):
                calls.append(call)
    return _scheduled(nest, calls, scheduler)


def _calls(
    reference: Reference, nest: Nest, outer: tuple[Symbol, ...], made: list[_Call], domains: Domains, may_regroup: bool
) -> Iterator[_Call]:
    inside = [each for each in nest.statements if each.counters[: len(outer)] == outer]
    free = [each for each in inside if not any(each in call.statements for call in made)]
    for alignment in Aligner(reference, outer, domains, may_regroup).alignments(free):
        iteration = reduce(Nest.inside, outer, nest.only(inside))
        part = iteration.only(pair.statement for pair in alignment.pairs)
        if len(_around(part.statements, iteration)[1]) > len(part.statements):
            continue  # Another statement has to run in the middle of them.
        equivalence = Equivalence(reference, alignment, outer, domains)
        if arguments := equivalence.arguments(part.dependences, part.wanted_outside):
            yield _Call(reference, part.statements, outer, tuple(arguments))


def _around(group: Group, nest: Nest) -> tuple[Group, Group, Group]:
    """The statements that run before the group, those that cannot be parted from it, and those that run after."""
    edges = [(each.source, each.sink) for each in nest.dependences if not each.commutes]
    parts = list(components(nest.statements, [*edges, *pairwise([*group, group[0]])]))
    middle = next(n for n, part in enumerate(parts) if group[0] in part)
    return sum(parts[:middle], ()), parts[middle], sum(parts[middle + 1 :], ())


def _scheduled(nest: Nest, calls: Sequence[_Call], scheduler: Scheduler) -> Schedule:
    calls = [each for each in calls if set(each.statements) <= set(nest.statements)]
    if not calls:
        return scheduler.schedule(nest)
    call = calls[0]
    before, middle, after = _around(call.statements, nest)
    if before or after:
        return in_order([_scheduled(nest.only(part), calls, scheduler) for part in (before, middle, after) if part])
    if nest.outer == call.outer:
        return _library(call, nest, scheduler)
    counter, strategy = call.outer[len(nest.outer)], SERIAL
    if (
        scheduler.may_share(nest)
        and all(each.reference.concept.thread_safe for each in calls)
        and nest.is_free(counter)
    ):
        scheduler.gains.note_threads(counter, nest)
        strategy, nest = nest.threads(counter), replace(nest, threaded=True)
    return Band(counter.stem, nest.row(counter), _scheduled(nest.inside(counter), calls, scheduler), strategy)


def _library(call: _Call, nest: Nest, scheduler: Scheduler) -> Library:
    gains, concept = scheduler.gains, call.reference.concept
    steps, misses, recognised = len(gains.steps), len(gains.misses), len(gains.recognised)
    fallback = scheduler.schedule(nest)
    # What the fallback gains is not what the kernel is expected to run as.
    del gains.steps[steps:], gains.misses[misses:], gains.recognised[recognised:]
    gains.concepts.update({each: [] for each in nest.statements})
    gains.recognise(Concept(concept.name), nest.statements)
    gains.note(f"{concept.name} runs as {concept.function}()", nest, weight=4.0, whole=True, by="library")
    return Library(call.reference.routine, call.arguments, fallback)
