"""Which elements of its patterns a C function touches, found by lifting one call of it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from loopwright.errors import InputError
from loopwright.ir.affine import is_affine
from loopwright.ir.context import Bounds, Context
from loopwright.ir.expr import ZERO, Expr, Poly, Symbol
from loopwright.ir.kernel import Assumption, Cell, Kernel
from loopwright.ir.refusal import Declined
from loopwright.ir.statement import uses
from loopwright.lift.region import lift
from loopwright.model.code import COMPILER, Function, Unit
from loopwright.model.language import C_TYPES, Port
from loopwright.polyhedra.domains import Domains
from loopwright.polyhedra.space import OverBudget, Space
from loopwright.source import parse

OPERATIONS = 300_000
_ELEMENT = Symbol("lw_element", "counter")


@dataclass(frozen=True)
class Probe:
    function: Function
    ports: Mapping[str, Port]
    values: Mapping[str, int]
    """For each parameter, a size's value or a pattern's number of elements."""


@dataclass(frozen=True)
class Footprint:
    """Of one port, in elements."""

    stray: int | None
    """One outside the pattern that every call touches."""
    unwritten: int | None
    """One that no call writes."""
    last: int | None
    """The last that it may touch, if that does not hang on data."""
    accumulates: bool
    """The first thing that every call does to it is to add to an element, or the like."""


@dataclass(frozen=True)
class _Touch:
    element: Poly | None
    """None if data decides, or if it is seen as another type."""
    context: Context
    writes: bool
    is_certain: bool


def footprints(unit: Unit, probes: Sequence[Probe]) -> list[dict[str, Footprint]]:
    """For functions of one file. One that cannot be lifted has none."""
    found: list[dict[str, Footprint]] = [{} for _ in probes]
    with TemporaryDirectory(prefix="loopwright-") as folder, suppress(InputError):
        (path := Path(folder, "probes.c")).write_text(
            "\n".join(["#include <stdint.h>", *map(_caller, range(len(probes)), probes)])
        )
        parsed = parse(path, [*unit.words, "-include", str(unit.file.absolute())], COMPILER, "c")
        callers = {each.name: each for each in parsed.functions}
        for number, probe in enumerate(probes):
            caller, space = callers[f"lw_probe{number}"], Space()
            definition = caller.definition()
            with suppress(Declined, OverBudget), space.budget(OPERATIONS):
                kernel = lift(parsed, caller, definition.body.statements) if definition else None
                found[number] = dict(_footprints(probe, kernel, Domains(space))) if kernel else {}
    return found


def _caller(number: int, probe: Probe) -> str:
    """Only loops are lifted, so the call stands in one."""
    names = {name: f"lw_port{n}" for n, name in enumerate(probe.ports)}
    parameters = ", ".join(f"{C_TYPES[port.type]} *{names[name]}" for name, port in probe.ports.items()) or "void"
    arguments = (f"(void *){names[it]}" if it in names else str(probe.values[it]) for it in probe.function.parameters)
    call = f"{probe.function.implementation.function}({', '.join(arguments)})"
    return f"void lw_probe{number}({parameters}) {{ for (int lw_n = 0; lw_n < 2; lw_n++) {call}; }}"


def _footprints(probe: Probe, kernel: Kernel, domains: Domains) -> Iterator[tuple[str, Footprint]]:
    if any(_may_wrap(each, domains) for each in kernel.assumptions):
        return
    bases = {each.spelling: each.symbol for each in kernel.arguments}
    for n, (name, port) in enumerate(probe.ports.items()):
        base = bases.get(f"lw_port{n}")
        touches, count = list(_touches(kernel, base, port.item_bytes)), probe.values[name]
        known = [(it, it.element) for it in touches if it.element is not None and domains.is_possible(it.context)]
        ends = [(it, domains.constant_extremes(element, it.context)) for it, element in known]
        certain = (end for it, pair in ends if it.is_certain for end in pair if end is not None)
        stray = next((end for end in certain if not 0 <= end < count), None)
        stores = [(it.context, [element]) for it, element in known if it.writes]
        are_stores_known = all(it.element is not None for it in touches if it.writes)
        unwritten = _first_unwritten(stores, count, domains) if are_stores_known else None
        is_fixed = all(it.element is not None for it in touches)
        last = max((high or 0 for _, (_, high) in ends), default=0) if is_fixed else None
        yield name, Footprint(stray, unwritten, last, _accumulates_first(kernel, base))


def _accumulates_first(kernel: Kernel, base: Symbol | None) -> bool:
    first = next((use for use in uses(kernel.body) if base and use.access.array.base == base), None)
    if not (first and first.reducer) or first.reducer.op in ("&", "|"):  # Those may set it one bit at a time.
        return False
    trips = ((each.upper - each.lower + 1).value or 0 for each in first.context.loops)
    return first.context.certain and not first.context.tests and all(each > 0 for each in trips)


def _may_wrap(assumption: Assumption, domains: Domains) -> bool:
    """Whatever the data is. The kernel's subscripts are then not the function's."""
    value, context = assumption.value, assumption.context
    if any(each.role == "parameter" for each in value.symbols):
        return False
    low, high = domains.constant_extremes(value, context) if is_affine(value, context.counters) else (None, None)
    return low is None or high is None or low < assumption.low or high > assumption.high


def _touches(kernel: Kernel, base: Symbol | None, size: int) -> Iterator[_Touch]:
    for use in uses(kernel.body):
        if base and (array := use.access.array).base == base:
            element = use.access.offset if array.type.size == size and not array.table else None
            yield _touch(element, use.context, use.writes, use.context.certain)
    for each in kernel.derivations:
        if isinstance(cell := each.source, Cell) and cell.base == base:
            element = cell.offset.divided(size) if cell.type.size == size else None
            yield _touch(element, each.context, False, each.context.certain and not each.unless)
    if base in kernel.variables:
        yield _Touch(None, Context(), writes=True, is_certain=False)


def _touch(element: Poly | None, context: Context, writes: bool, is_certain: bool) -> _Touch:
    parts: list[Poly | Expr] = [
        *(end for each in context.loops for end in (each.lower, each.upper)),
        *context.tests,
        element or ZERO,
    ]
    is_fixed = all(symbol.role == "counter" for each in parts for symbol in each.symbols)
    is_known = element is not None and is_fixed and is_affine(element, context.counters)
    return _Touch(element if is_known else None, context, writes, is_certain)


def _first_unwritten(stores: Sequence[tuple[Context, list[Poly]]], count: int, domains: Domains) -> int | None:
    def are_written(last: int) -> bool:
        wanted = Context((Bounds(_ELEMENT, ZERO, Poly.of(last)),)), [Poly.of(_ELEMENT)]
        return bool(stores) and domains.covers(stores, [wanted])

    return None if are_written(count - 1) else bisect_left(range(count), True, key=lambda last: not are_written(last))
