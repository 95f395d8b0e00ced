"""What the page shows of a loop beyond its fate: dependences, guard and code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from loopwright.ir.kernel import Kernel
from loopwright.ir.refusal import Declined
from loopwright.optimiser.conditions import conditions_of
from loopwright.optimiser.findings import Details, Finding, Level
from loopwright.optimiser.isolation import Crashed, within
from loopwright.optimiser.levels import levels_of
from loopwright.optimiser.regions import Refusal, Region
from loopwright.options import Options
from loopwright.source import syntax as s

SECONDS = 2.0
"""Of processor time, for the dependences of one region."""
_UNDERSTOOD = ("too-small", "carried-dependence", "partial-sum", "uncounted")
"""Refusals that come after lifting. The others have no dependences to show."""


def with_details(
    findings: Sequence[Finding],
    found: Region | Refusal,
    lift: Callable[[Sequence[s.Stmt]], Kernel],
    code: str,
    options: Options,
) -> list[Finding]:
    if not findings:
        return []
    statements = found.statements if isinstance(found, Region) else (found.loop,)
    may_regroup = "strict" not in (options.fp, findings[0].choices.fp)
    levels: list[tuple[Level, ...]] | None = None
    if isinstance(found, Region) or found.why.code in _UNDERSTOOD:
        try:
            levels = within(SECONDS, lambda: levels_of(lift(statements), findings, may_regroup))
        except Declined:
            pass
        except Crashed:
            if options.strict:
                raise
    conditions = conditions_of(found.plan) if isinstance(found, Region) else None
    return [
        replace(each, details=Details(levels[n] if levels else (), conditions, code)) for n, each in enumerate(findings)
    ]
