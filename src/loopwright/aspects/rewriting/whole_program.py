"""Questions that only the whole program can answer."""

from __future__ import annotations

import re

from loopwright.aspects.program.program import Program
from loopwright.aspects.rewriting.names import all_words, pragmas_in
from loopwright.aspects.rewriting.sites import (
    Site,
    call_through,
    definition,
    everything,
    outside_functions,
    reachable,
    references,
)
from loopwright.build.models.names import is_in_c_library
from loopwright.source.written.tree import FUNCTIONS

_THREADS = frozenset(
    {"pthread_create", "thrd_create", "thread", "jthread", "async", "execution", "signal", "sigaction"}
)


def functions_of(program: Program) -> list[Site]:
    return [site for site in outside_functions(program) if site.node.kind in FUNCTIONS and site.node.child("body")]


def is_whole(program: Program) -> bool:
    """Whether `main` was given, and every function of the user's that the given files use."""
    declared = (each.node for each in outside_functions(program) if each.node.kind in FUNCTIONS)
    missing = (each for each in declared if each.kind == "FunctionDecl" and not definition(program, each))
    has_main = any(each.node.name == "main" for each in functions_of(program))
    own = (each for each in missing if not (each.facts.is_system or is_in_c_library(each.name)))
    return has_main and not any(any(references(program, each)) for each in own)


def check_all_uses_visible(entity: Site) -> None:
    """A file that was not given may use what has external linkage."""
    if entity.node.facts.is_external and not is_whole(entity.program):
        raise entity.refusal(f"other files may use `{entity.node.name}`; pass all of the program, or make it static")


def check_runs_once_at_a_time(function: Site, variable: str) -> None:
    """Refuse if two runs of the function may overlap, since they would share the variable."""
    if reason := why_runs_overlap(function):
        raise function.refusal(f"`{function.node.name}` {reason}, and each run needs its own `{variable}`")


def why_runs_overlap(function: Site) -> str:
    program = function.program
    inner = reachable(function)
    if function in inner:
        return "is recursive"
    outer = [function, *(each for each in functions_of(program) if function in reachable(each))]
    for each in outer:
        if any(re.search(r"\b(omp|acc)\b", pragma.code) for pragma in pragmas_in(each)):
            return f"may run in parallel, from `{each.node.name}`"
        if each.node.facts.is_virtual or any(not call_through(use.node) for use in references(program, each.node)):
            return f"may be entered again through a pointer to `{each.node.name}`"
    if not is_whole(program) and (entry := next((each for each in outer if each.node.facts.is_external), None)):
        return f"may run twice at once, since files that were not given may call `{entry.node.name}`"
    has_lambdas = any(site.node.kind == "LambdaExpr" for site in everything(program))
    if has_lambdas and _THREADS & all_words(program):
        return "may run on several threads"
    return ""
