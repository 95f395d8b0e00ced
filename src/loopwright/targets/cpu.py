"""A plan's entry point for the CPU: fetch the parameters, test the guard, run the loops."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from loopwright.ir.build import TRUE, negation
from loopwright.ir.kernel import Cell
from loopwright.ir.speculation import EXITS
from loopwright.ir.tree import THREAD, arrays, free_symbols, writes
from loopwright.ir.types import Type
from loopwright.lift.hopes import HAS_ROOM
from loopwright.options import Options
from loopwright.plan.footprints import Footprint, Rows
from loopwright.plan.guard import Guard, Room
from loopwright.plan.planner import WORTHWHILE, Plan, Step
from loopwright.targets.expressions import Expressions, string
from loopwright.targets.growth import grower_name, grower_parameter, grown_elements
from loopwright.targets.statements import Functions, braced, declared, listed, stack_bytes
from loopwright.transforms.storage import THREADS

HEADER = '#include "loopwright.h"\n#include "vector_maths.h"\n'


@dataclass(frozen=True)
class Identity:
    symbol: str
    place: str
    """Such as `solver.c:41`."""
    algorithms: tuple[str, ...]
    variant: int = 0


def kernel_source(plan: Plan, identity: Identity, options: Options) -> str:
    name, text = identity.symbol, Expressions()
    functions = Functions(name, may_alias=bool(plan.guard.may_coincide))
    entry = list(_entry(plan, name, functions, text, options.check))
    site = [
        string(identity.place),
        string(" ".join(plan.functions)),
        string(" ".join(identity.algorithms)),
        repr(WORTHWHILE),
        f"&{name}_gate",
        str(int(options.check)),
        str(int(plan.choices.fp == "strict")),
        "LW_PROCESSOR_NEEDS",
        str(identity.variant),
    ]
    signature = [declared(each.symbol.type, text(each.symbol)) for each in plan.arguments]
    signature += (grower_parameter(grower_name(each)) for each in grown_elements(plan))
    lines = [
        f"/* The loops of {plan.functions[0]}() at {_commentable(identity.place)} */",
        "",
        *(
            f"LW_IF_{'LOADED' if each.is_loaded else 'LINKED'}({name}_symbol{n}, {string(each.symbol)});"
            for n, each in enumerate(plan.linkages)
        ),
        f"LW_ENTRY double {name}_gate;",
        *listed(f"static lw_site {name}_site = {{", site, "};"),
        "",
        *functions.lines,
        *listed(f"LW_ENTRY int {name}(", signature or ["void"], ")"),
        *braced("", entry),
    ]
    if options.check:
        lines += ["", f"LW_ENTRY void {name}_done(void) {{ lw_original_done(&{name}_site); }}"]
    return "\n".join(lines) + "\n"


def _commentable(text: str) -> str:
    return string(text)[1:-1].replace("*/", "* /")


def _entry(plan: Plan, name: str, functions: Functions, text: Expressions, checking: bool) -> Iterator[str]:
    guard, site = plan.guard, f"&{name}_site"

    def refusing(test: str, reason: str) -> Iterator[str]:
        return iter([f"if ({test})", f"    return lw_refuse({site}, {string(reason)});"])

    def too_short(table: Footprint, rows: Rows) -> Iterator[str]:
        return refusing(f"!lw_repays_rows(lw_work, {text(rows.numbers)})", f"rows of {table.label} are too short")

    def tested(inspected: bool) -> Iterator[str]:
        for n, each in enumerate(guard.footprints):
            if each.inspected == inspected:
                if each.rows:
                    yield from _rows(n, each, each.rows, text)
                    if each.rows.numbers.reads:
                        yield from too_short(each, each.rows)
                yield from _span(n, each, text)
                if each.rows and each.written:
                    yield from refusing(f"!lw_distinct_rows(&lw_spans[{n}])", f"rows of {each.label} overlap")
                if each.axes:
                    axes = ", ".join(f"{{{text(stride)}, {text(subscripts)}}}" for stride, subscripts in each.axes)
                    yield from refusing(
                        f"!lw_distinct((lw_axis[]){{{axes}}}, {len(each.axes)})", f"rows of {each.label} overlap"
                    )
        for pair in guard.apart:
            first, second = (guard.footprints[n] for n in pair)
            if (first.inspected or second.inspected) == inspected:
                are_two = f"{text(first.base)} != {text(second.base)} && " * (pair in guard.may_coincide)
                yield from refusing(are_two + _overlap(pair), f"{first.label} overlaps {second.label}")

    refused = f"lw_work < {name}_gate || !lw_enter({site}, lw_work)"
    if guard.rooms:
        yield from ["int lw_has_asked = 0;", "lw_fetch:;"]
        refused = f"!lw_has_asked && ({refused})"
    yield from _parameters(plan.steps, text)
    yield f"double lw_work = {text(plan.work)};"
    yield f"if ({refused})"
    yield "    return 0;"
    if stack := max(stack_bytes(plan.body), stack_bytes(guard.inspector)):
        yield from refusing(f"!lw_fits_stack({stack})", "too little stack")
    for n, linkage in enumerate(plan.linkages):
        found = f"lw_is_our_code({name}_symbol{n})" if linkage.is_loaded else f"&{name}_symbol{n}"
        yield from refusing(f"{'!' * linkage.is_defined}{found}", linkage.otherwise)
    for check in guard.checks:
        yield from refusing(text(negation(check.test)), check.otherwise)
    for table in guard.footprints:  # Before the inspector, which can cost half as much as the loops.
        if table.rows and not table.rows.numbers.reads:
            yield from too_short(table, table.rows)
    if guard.rooms:
        yield from _rooms(guard.rooms, site, text)
    if THREADS in plan.symbols:  # Asking loads the OpenMP library, which a short run on one thread would notice.
        yield f"long {THREADS} = lw_threads();"
    if THREAD in free_symbols(plan.body):
        yield f"long {THREAD} = 0;"
    yield f"lw_span lw_spans[{max(len(guard.footprints), 1)}];"
    yield from tested(inspected=False)
    if guard.ranges_seen:
        yield from _inspection(guard, functions, text, copies=checking or EXITS in arrays(writes(plan.body)))
    yield from tested(inspected=True)
    for each in plan.sizes:
        yield f"{declared(each.symbol.type, text(each.symbol))} = {text(each.value)};"
    yield "long lw_bytes = 0;"
    for buffer in plan.buffers:
        size = reduce(lambda total, length: f"lw_times({total}, {length})", map(text, buffer.lengths))
        yield f"long lw_place_{buffer.base} = lw_reserve(&lw_bytes, {size});"
    spans, speculates = f"lw_spans, {len(guard.footprints)}", EXITS in arrays(writes(plan.body))
    if speculates:
        yield f"long lw_place_saved = lw_reserve(&lw_bytes, lw_saved_size({spans}));"
        yield f"int {EXITS.name} = 0;"
        yield f"void *lw_at_{EXITS.name} = &{EXITS.name};"
    yield "lw_call lw_run;"
    yield f"if (!lw_begin(&lw_run, {site}, lw_spans, {len(guard.footprints)}, lw_bytes))"
    yield "    return 0;"
    if not plan.choices.threads or plan.replaces_threads:
        yield f"lw_scale_grain({'LW_EAGER' if plan.choices.threads else 'LW_ALONE'});"
    for buffer in plan.buffers:
        yield f"char *{text(buffer.base)} = lw_run.scratch + lw_place_{buffer.base};"
    if speculates:
        yield f"lw_save({spans}, lw_run.scratch + lw_place_saved);"
    yield from functions.call("loops", plan.body, text)
    if speculates:
        yield f"if ({EXITS.name})"
        yield f'    return lw_give_way(&lw_run, {spans}, lw_run.scratch + lw_place_saved, "a pivot is not usable");'
    yield "return lw_end(&lw_run);"


def _rooms(rooms: tuple[Room, ...], site: str, text: Expressions) -> Iterator[str]:
    """A vector that is given memory has other pointers, so the parameters are fetched again."""
    yield from listed("lw_range lw_left[] = {", (text(each.left) for each in rooms), "};")
    lines = ["if (lw_has_asked++)", f"    return lw_refuse({site}, {string(HAS_ROOM)});"]
    for n, growth in enumerate(each.growth for each in rooms):
        lines.append(f"if (lw_left[{n}].low < 0)")
        lines.append(f"    {grower_name(growth.element)}({text(growth.address)}, -(unsigned long)lw_left[{n}].low);")
    is_short = " || ".join(f"lw_left[{n}].low < 0" for n in range(len(rooms)))
    yield from braced(f"if ({is_short})", [*lines, "goto lw_fetch;"])


def _inspection(guard: Guard, functions: Functions, text: Expressions, copies: bool) -> Iterator[str]:
    """A kernel that `copies` what it writes needs the exact ranges."""
    assert guard.seen.base
    seen = guard.seen.name
    if copies or not guard.widest:
        yield f"long {seen}[] = {{{', '.join(['LW_HIGHEST, LW_LOWEST'] * guard.ranges_seen)}}};"
        yield f"void *{text(guard.seen.base)} = {seen};"
        yield from functions.call("inspector", guard.inspector, text)
        return
    yield from listed("lw_range lw_widest[] = {", map(text, guard.widest), "};")
    ends = (f"lw_widest[{n}].{end}" for n in range(guard.ranges_seen) for end in ("low", "high"))
    yield from listed(f"long {seen}[] = {{", ends, "};")
    inspected = {n for n, each in enumerate(guard.footprints) if each.inspected}
    if not (tests := [_overlap(pair) for pair in guard.apart if inspected.intersection(pair)]):
        return
    for n in sorted(inspected):
        yield from _span(n, guard.footprints[n], text)
    lines = [f"{seen}[{2 * n}] = LW_HIGHEST, {seen}[{2 * n + 1}] = LW_LOWEST;" for n in range(guard.ranges_seen)]
    lines += [f"void *{text(guard.seen.base)} = {seen};", *functions.call("inspector", guard.inspector, text)]
    yield from braced(f"if ({' || '.join(tests)})", lines)


def _overlap(pair: tuple[int, int]) -> str:
    return f"lw_overlap(&lw_spans[{pair[0]}], &lw_spans[{pair[1]}])"


def _parameters(steps: tuple[Step, ...], text: Expressions) -> Iterator[str]:
    """Each is read or computed only where the original would do so."""
    known: dict[object, set[object]] = {}
    for step in steps:
        tests = known.setdefault(step.symbol, set())
        if TRUE in tests or step.test in tests:
            continue
        if isinstance(cell := step.source, Cell):
            place = f"({text(cell.base)} + ({text(cell.offset)}))" if cell.offset.terms else text(cell.base)
            value = f"*({cell.type} const *){place}"
        else:
            value = text(cell)
        if tests:
            yield from [f"if ({text(step.test)})", f"    {text(step.symbol)} = {value};"]
        else:
            value = value if step.test == TRUE else f"({text(step.test)}) ? ({value}) : 0"
            yield f"{declared(step.symbol.type, text(step.symbol))} = {value};"
        tests.add(step.test)


def _rows(n: int, footprint: Footprint, rows: Rows, text: Expressions) -> Iterator[str]:
    base = text(footprint.base)
    table = f"(void **){base} + {rows.first}" if rows.first else base
    ranges = map(text, (rows.numbers, footprint.offsets, rows.differences, rows.sums))
    return listed(f"lw_rows lw_rows{n} = {{", (table, str(rows.step), *ranges, str(int(rows.certain)), "0"), "};")


def _span(n: int, footprint: Footprint, text: Expressions) -> Iterator[str]:
    type, label = footprint.type, string(footprint.label)
    elements = str(type.size), _kind(type), str(int(footprint.written))
    if footprint.rows:
        return listed(f"lw_spans[{n}] = lw_span_of_rows(", (label, f"&lw_rows{n}", *elements), ");")
    place = text(footprint.base), text(footprint.offsets)
    return listed(f"lw_spans[{n}] = lw_span_of(", (label, *place, *elements), ");")


def _kind(type: Type) -> str:
    if not type.floating:
        return "LW_INTEGER"
    return "LW_FLOAT" if type.size == (8 if type.kind == "complex" else 4) else "LW_DOUBLE"
