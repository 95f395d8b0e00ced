"""One source file in; the same file with calls to kernels, the kernels, and an account of its loops out."""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from loopwright.optimiser.findings import Translation
from loopwright.optimiser.functions import Replacement, optimise
from loopwright.optimiser.isolation import release
from loopwright.optimiser.references import references_in_force
from loopwright.optimiser.workers import results_of
from loopwright.options import Options
from loopwright.source import parse
from loopwright.source import syntax as s
from loopwright.source.edits import Insertion, framed, inserted
from loopwright.targets.caller import epilogue_of, prelude_of
from loopwright.targets.cpu import HEADER
from loopwright.targets.implementations import with_implementations

_YOUNG_OBJECTS = 50_000
"""Trees are made in bulk and hold few cycles, so that collecting as often as Python would finds next to nothing."""


def translate(
    path: Path,
    flags: Sequence[str],
    compiler: Sequence[str],
    language: Literal["c", "c++"],
    options: Options,
    others: Sequence[tuple[Path, Literal["c", "c++"]]] = (),
) -> Translation:
    """`others` are the sources that it will be linked with. Raises `InputError` if the file cannot be parsed."""
    gc.set_threshold(_YOUNG_OBJECTS)
    unit = parse(path, flags, compiler, language, others)
    references = references_in_force(options)
    by_text: dict[object, list[s.Function]] = defaultdict(list)
    for function in unit.functions:
        by_text[function.span if function.instantiation else function].append(function)
    if unit.functions:
        unit.doubt(unit.functions[0])  # what this learns about the whole file, every worker then inherits
    outcomes = results_of([partial(optimise, unit, functions, options) for functions in by_text.values()])
    release()
    findings = tuple(finding for outcome in outcomes for finding in outcome.findings)
    warnings = tuple(dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings))
    obeyed = frozenset(origin for outcome in outcomes for origin in outcome.obeyed)
    plain = Translation(path, unit.text, "", findings, warnings, obeyed=obeyed)
    replacements = [replacement for outcome in outcomes for replacement in outcome.replacements]
    if not replacements:
        return plain
    files = dict.fromkeys([path, *(each.span.path for each in replacements)])
    texts = {file: inserted(unit.text_of(file), _insertions(replacements, file)) for file in files}
    callers = [each.caller for each in replacements]
    source = framed(texts.pop(path), path, prelude_of(callers), epilogue_of(callers))
    kernels = "\n".join([HEADER, *dict.fromkeys(each.kernel for each in replacements)])
    kernels = with_implementations(kernels, references)
    headers = {file.resolve(): texts[file] for file in texts}
    return replace(plain, source=source, kernels=kernels, headers=headers, exact=any(it.exact for it in replacements))


def _insertions(replacements: Sequence[Replacement], file: Path) -> Iterator[Insertion]:
    """The regions of a template's instantiations may lie inside each other, and their braces must nest."""
    here = (each for each in replacements if each.span.path == file)
    outermost_first = sorted(here, key=lambda each: (each.span.start, -each.span.end))
    yield from (Insertion(each.span.end, each.caller.after) for each in reversed(outermost_first))
    yield from (Insertion(each.span.start, each.caller.before) for each in outermost_first)
