"""A kernel replaces loops that OpenMP runs only if it is at least as parallel as they are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from loopwright.ir.expr import Symbol
from loopwright.ir.kernel import Claim
from loopwright.ir.refusal import Declined
from loopwright.ir.statement import Statement
from loopwright.ir.tree import Loop, Repeat, walk
from loopwright.plan.gains import Gains
from loopwright.plan.locality import has_own_loops, is_short
from loopwright.plan.nest import Nest
from loopwright.source.syntax import Span


def require_as_parallel(claims: Sequence[Claim], nest: Nest, gains: Gains, inspects: bool) -> None:
    """`inspects` says that the guard needs a pass over indices, which the original does without."""
    shared = {each for gain in gains.steps if gain.switch in ("threads", "library") for each in gain.statements}
    is_better = any(gain.switch not in (None, "threads") for gain in gains.steps)
    for claim in claims:
        counters = [counter for counter, span in gains.loops.items() if span == claim.loop]
        for statement in nest.statements:
            if statement in shared:
                continue
            if any(isinstance(node, Loop | Repeat) and node.span == claim.loop for node in walk((statement.node,))):
                raise _left(claim.loop, "its iterations cannot be counted before they run")
            counter = next((each for each in statement.counters if each in counters), None)
            if counter and claim.on_threads and not _is_slight(statement, counter):
                raise _left(claim.loop, "a kernel could not be shown to be as parallel")
        for counter in counters:
            _require_independent(claim, counter, nest, gains, inspects and not is_better)
    if any(claim.on_threads for claim in claims) and not shared:
        raise _left(claims[0].loop, "a kernel could not be shown to be as parallel")


def _require_independent(claim: Claim, counter: Symbol, nest: Nest, gains: Gains, only_inspects: bool) -> None:
    inside = [each for each in nest.statements if counter in each.counters]
    calls = (gain for gain in gains.steps if gain.switch == "library" and counter not in gain.outer)
    called = {each for gain in calls for each in gain.statements}
    if not inside or called.issuperset(inside):
        return
    outer = inside[0].counters[: inside[0].counters.index(counter)]
    if only_inspects and not outer:
        raise _left(claim.loop, "a kernel would first have to look at all its indices")
    part = reduce(Nest.inside, outer, nest.only(each for each in inside if each.counters[: len(outer)] == outer))
    reduced = part.reduced_by(counter)
    if reduced is None or any(map(part.spreads_over, reduced)):
        raise _left(claim.loop, f"the iterations of loop {counter.label} could not be shown to be independent")


def _is_slight(statement: Statement, counter: Symbol) -> bool:
    inner = statement.counters[statement.counters.index(counter) :]
    return all(is_short(statement, each) for each in inner) and not has_own_loops(statement)


def _left(loop: Span, why: str) -> Declined:
    return Declined("already-parallel", loop, f"OpenMP runs this loop in parallel already, and {why}")
