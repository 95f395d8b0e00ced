"""A plan's entry point: fetch the parameters, try the device, test the guard, run the loops on the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from loopwright.ir.speculation import EXITS
from loopwright.ir.tree import THREAD, arrays, free_symbols, writes
from loopwright.lift.hopes import HAS_ROOM
from loopwright.lift.rows import is_common_length
from loopwright.options import Options, Target
from loopwright.plan.guard import Room
from loopwright.plan.planner import Plan
from loopwright.targets.device import device_source
from loopwright.targets.entry import GuardText, parameter_lines, reservations, size_lines
from loopwright.targets.expressions import Expressions, string
from loopwright.targets.growth import grower_name, grower_parameter, grown_elements
from loopwright.targets.offload import offload_source, request_for
from loopwright.targets.parts import offer_head, parts_source, step_offloads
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
    entry = list(_entry(plan, name, functions, text, options))
    site = [
        string(identity.place),
        string(" ".join(plan.functions)),
        string(" ".join(identity.algorithms)),
        repr(plan.worthwhile),
        f"&{name}_gate",
        str(int(options.check)),
        str(int(plan.choices.fp == "strict")),
        "LW_PROCESSOR_NEEDS",
        str(identity.variant),
    ]
    signature = [declared(each.symbol.type, text(each.symbol)) for each in plan.arguments]
    signature += (grower_parameter(grower_name(each)) for each in grown_elements(plan))
    lines = [
        _comment(plan, identity),
        "",
        *(
            f"LW_IF_{'LOADED' if each.is_loaded else 'LINKED'}({name}_symbol{n}, {string(each.symbol)});"
            for n, each in enumerate(plan.linkages)
        ),
        f"LW_ENTRY double {name}_gate;",
        *listed(f"static lw_site {name}_site = {{", site, "};"),
        "",
        *(request_for(plan.choices.devices, name) if plan.offload else ()),
        *_other_paths(plan, name, site, options),
        *functions.lines,
        *listed(f"LW_ENTRY int {name}(", signature or ["void"], ")"),
        *braced("", entry),
    ]
    if options.check:
        lines += ["", f"LW_ENTRY void {name}_done(void) {{ lw_original_done(&{name}_site); }}"]
    return "\n".join(lines) + "\n"


def _other_paths(plan: Plan, name: str, site: list[str], options: Options) -> Iterator[str]:
    if plan.offload:
        if plan.offload.insists:
            yield f"__attribute__((constructor)) static void {name}_on_load(void) {{ lw_insist(); }}"
        yield from offload_source(plan.offload, name, f"{name}_site", plan.arguments, options.backend)
    if plan.partition:
        yield from listed(f"static lw_site {name}_steps = {{", site[:3], "};") if options.device else ()
        yield from parts_source(plan.partition, name, plan.arguments, options)


def device_code(plan: Plan, identity: Identity) -> str:
    """What the kernel launches."""
    if plan.offload is None:
        return ""
    steps = step_offloads(plan.partition, identity.symbol) if plan.partition else ()
    offloads = [(plan.offload, identity.symbol), *steps]
    return "\n".join(device_source(offload, name, _comment(plan, identity)) for offload, name in offloads)


def _comment(plan: Plan, identity: Identity) -> str:
    return f"/* The loops of {plan.functions[0]}() at {string(identity.place)[1:-1].replace('*/', '* /')} */"


def _entry(plan: Plan, name: str, functions: Functions, text: Expressions, options: Options) -> Iterator[str]:
    guard, site, may_be_held = plan.guard, f"&{name}_site", options.target != "cpu"
    tests = GuardText(guard, text, lambda reason: f"lw_refuse({site}, {reason})", "lw_work")
    # However little the work, the original loops would need all that a hold keeps elsewhere.
    work = "lw_held ? __builtin_inf() : lw_work" if may_be_held else "lw_work"
    refused = f"{f'({work})' if may_be_held else work} < {name}_gate || !lw_enter({site}, {work})"
    if may_be_held and _walks_tables(plan):
        yield from ["if (lw_held)", "    lw_restore(lw_pause(0));"]
    if guard.rooms:
        yield from ["int lw_has_asked = 0;", "lw_fetch:;"]
        refused = f"!lw_has_asked && ({refused})"
    yield from parameter_lines(plan.steps, text, in_holds=may_be_held)
    yield f"double lw_work = {text(plan.work)};"
    yield f"if ({refused})"
    yield "    return 0;"
    yield from tests.stack(max(stack_bytes(plan.body), stack_bytes(guard.inspector)))
    for n, linkage in enumerate(plan.linkages):
        found = f"lw_is_our_code({name}_symbol{n})" if linkage.is_loaded else f"&{name}_symbol{n}"
        yield from tests.refusing(f"{'!' * linkage.is_defined}{found}", linkage.otherwise)
    if may_be_held:
        yield from _elsewhere(plan, name, options, text)
    yield from tests.checks()
    if guard.rooms:
        yield from _rooms(guard.rooms, site, text)
    if THREADS in plan.symbols:  # Asking loads the OpenMP library, which a short run on one thread would notice.
        yield f"long {THREADS} = lw_threads();"
    if THREAD in free_symbols(plan.body):
        yield f"long {THREAD} = 0;"
    yield from tests.spans(inspected=False)
    spans, speculates = f"lw_spans, {len(guard.footprints)}", EXITS in arrays(writes(plan.body))
    if guard.widest and not (options.check or speculates):  # Those copy what they write, and need the exact ranges.
        yield from tests.inspection_if_needed(functions)
    elif guard.ranges_seen:
        yield from (*tests.nothing_seen(), *tests.inspection(functions))
    yield from tests.spans(inspected=True)
    yield from size_lines(plan.sizes, text)
    yield from reservations(plan.buffers, text)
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


def _elsewhere(plan: Plan, name: str, options: Options, text: Expressions) -> Iterator[str]:
    """On several parts; on one device; or in pieces, where that has too little memory."""

    def on_parts(streams: bool) -> Iterator[str]:
        given = [*(text(each.symbol) for each in plan.arguments), str(int(streams))]
        yield from listed(f"{'int ' * (not streams)}lw_shared = {name}_parts(", given, ");")
        yield from ["if (lw_shared != LW_DECLINED)", "    return lw_shared;"]

    if plan.partition:
        yield from on_parts(streams=False)
    else:
        yield f"lw_stay_whole(&(lw_parts_offer){{{offer_head(name, options)}}}, {string(plan.stays_whole)});"
    if options.device:
        yield from _offloading(plan, name, options.device, text)
    if plan.partition and options.target != "mpi":
        yield from on_parts(streams=True)


def _offloading(plan: Plan, name: str, target: Target, text: Expressions) -> Iterator[str]:
    if plan.offload is None:
        offer = f"&(lw_offer){{&{name}_site, LW_{target.upper()}}}"
        yield f"lw_decline({offer}, {string(plan.stays_on_cpu)});"
        return
    may_give_way = plan.offload.speculates  # It could not, from data that only the device has.
    yield from ["int lw_state = lw_holds ? lw_pause(1) : 0;"] * may_give_way
    yield from listed(f"int lw_outcome = {name}_offload(", (text(each.symbol) for each in plan.arguments), ");")
    yield from ["if (lw_state)", "    lw_restore(lw_state);"] * may_give_way
    yield from ["if (lw_outcome != LW_DECLINED)", "    return lw_outcome;"]


def _walks_tables(plan: Plan) -> bool:
    """Whether the entry point reads memory that is not one of its parameters, before it has any spans."""
    guards = [each.guard for each in (plan, plan.offload, plan.partition) if each]
    has_rows = any(each.rows for guard in guards for each in guard.footprints)
    return has_rows or any(is_common_length(each.source) for each in plan.steps)
