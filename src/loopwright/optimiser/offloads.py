"""Adds a plan for the device to a region's plan for the CPU, or else the reason why it has none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from loopwright.concepts.reference import Reference
from loopwright.ir.kernel import Kernel
from loopwright.ir.refusal import Declined
from loopwright.ir.speculation import EXITS
from loopwright.ir.tree import Routine, arrays, walk, writes
from loopwright.optimiser.isolation import within
from loopwright.plan.device.costs import blocked_work
from loopwright.plan.device.offload import Offload
from loopwright.plan.device.planner import offload
from loopwright.plan.planner import Plan

SECONDS = 5.0


def with_offload(plan: Plan, kernel: Kernel, references: Sequence[Reference]) -> Plan:
    try:
        made = _offload(plan, kernel, references)
    except Declined as why:
        return replace(plan, stays_on_cpu=why.reason)
    made = replace(made, cost=made.cost._replace(blocked_work=blocked_work(plan.gains)))
    arguments = (each for each in kernel.arguments if each in plan.arguments or each.symbol in made.symbols)
    return replace(plan, arguments=tuple(arguments), offload=made)


def _offload(plan: Plan, kernel: Kernel, references: Sequence[Reference]) -> Offload:
    if plan.choices.device == "never":
        raise Declined("device", None, "the device is switched off for it")
    if not plan.choices.threads:
        raise Declined("device", None, "threads are switched off for it")
    if {each.name for each in walk(plan.body) if isinstance(each, Routine)} & {each.routine for each in references}:
        raise Declined("device", None, "your concept's implementation runs on the CPU")
    if (made := within(SECONDS, partial(offload, kernel, plan.choices))) is None:
        raise Declined("device", None, "its plan for the device takes too long to make")
    if made.speculates and EXITS not in arrays(writes(plan.body)):
        raise Declined("device", None, "it may end early")
    return made
