"""One source file in; the same file with calls to kernels, the kernels, and an account of its loops out.

Each stage is imported only once the file needs it, since most files need little.
"""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from loopwright.optimiser.findings import Translation
from loopwright.options import Options
from loopwright.source import Unit, parse
from loopwright.source import syntax as s
from loopwright.source.lenders import Lender

if TYPE_CHECKING:
    from loopwright.optimiser.functions import Outcome

_YOUNG_OBJECTS = 50_000
"""Trees are made in bulk and hold few cycles, so that collecting as often as Python would finds next to nothing."""


def translate(
    path: Path,
    flags: Sequence[str],
    compiler: Sequence[str],
    language: Literal["c", "c++"],
    options: Options,
    others: Sequence[Lender] = (),
    apart: Callable[[], Sequence[Lender]] | None = None,
) -> Translation:
    """`others` and `apart` are as for `parse`. Raises `InputError` if the file cannot be parsed."""
    gc.set_threshold(_YOUNG_OBJECTS)
    unit = parse(path, flags, compiler, language, others, apart)
    if options.concepts:
        from loopwright.optimiser.references import references_in_force

        references_in_force(options)  # a bad concept is an error even in a file with no loops
    outcomes = _outcomes(unit, options) if unit.functions else []
    findings = tuple(finding for outcome in outcomes for finding in outcome.findings)
    warnings = tuple(dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings))
    obeyed = frozenset(origin for outcome in outcomes for origin in outcome.obeyed)
    consulted = {file for outcome in outcomes for file in outcome.consulted}
    if (
        options.siblings
        and options.siblings.database
        and (consulted or any(it.code == "unknown-call" for it in findings))
    ):
        consulted.add(options.siblings.database)
    plain = Translation(path, unit.text, "", findings, warnings, consulted=tuple(sorted(consulted)), obeyed=obeyed)
    replacements = [replacement for outcome in outcomes for replacement in outcome.replacements]
    if not replacements:
        return plain
    from loopwright.optimiser.replacements import with_replacements

    return with_replacements(plain, unit, replacements, options)


def _outcomes(unit: Unit, options: Options) -> list[Outcome]:
    from loopwright.optimiser.functions import Outcome, optimise
    from loopwright.optimiser.isolation import release
    from loopwright.optimiser.limits import Limits
    from loopwright.optimiser.workers import results_of

    by_text: dict[object, list[s.Function]] = defaultdict(list)
    for function in unit.functions:
        by_text[function.span if function.instantiation else function].append(function)
    unit.doubt(unit.functions[0])  # what this learns about the whole file, every worker then inherits
    limits = Limits(unit, options)
    taken = {text: functions for text, functions in by_text.items() if not all(map(limits.excludes, functions))}
    jobs = [partial(optimise, unit, functions, limits, options) for functions in taken.values()]
    done = iter(results_of(jobs, share=partial(import_module, "loopwright.optimiser.replacements")))
    release()
    return [next(done) if text in taken else Outcome(findings=limits.findings_of(by_text[text][0])) for text in by_text]
