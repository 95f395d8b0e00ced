"""What a share reads and writes: boxes where its subscripts tell, and a search where only the data can."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from loopwright.ir.affine import is_affine
from loopwright.ir.build import FALSE, TRUE, index, number
from loopwright.ir.context import Context
from loopwright.ir.expr import ONE, ZERO, Access, Array, Expr, Poly, Symbol
from loopwright.ir.names import Names
from loopwright.ir.refusal import Declined
from loopwright.ir.statement import Statement, Use
from loopwright.ir.tree import Assign, Block, free_symbols
from loopwright.ir.types import LONG, POINTER, Type
from loopwright.plan.device.abilities import require_same_subscripts
from loopwright.plan.footprints import BYTE
from loopwright.plan.parts.partition import Marks, Mode, Need, Search
from loopwright.plan.ranges import between, is_predictable, range_of, widest_range
from loopwright.polyhedra.dataflow import Dataflow
from loopwright.polyhedra.domains import Domains
from loopwright.transforms.inspector import inspector, widening

NEAR = 8
"""Accesses this many elements apart, and otherwise alike, make one box."""


def needs_of(units: Sequence[Statement], domains: Domains) -> tuple[list[Need], list[Use]]:
    """With the uses that only a look at the data can narrow down."""
    flow = Dataflow(domains.space, units, 0)
    alike: dict[tuple[Array, bool, Poly, Context], set[int]] = {}
    needs, unknown = [], []
    for unit in units:
        for use in unit.uses:
            array, offset, context = use.access.array, _offset(use.access), use.context
            if offset is None or domains.runs(context) == FALSE:
                continue
            if is_predictable(offset, context):
                if use.writes or not (_is_exact(use) and flow.is_covered(unit, use)):
                    key = array, use.writes, offset - offset.constant_term, context
                    alike.setdefault(key, set()).add(offset.constant_term)
            elif not use.writes and (narrow := widest_range([(offset, context)], domains)):
                needs.append(Need(array, "reads", TRUE, ((ONE, narrow),)))
            else:
                unknown.append(use)
    for (array, writes, offset, context), shifts in alike.items():
        needs += (_box(array, writes, offset, run, context, domains) for run in _runs(sorted(shifts)))
    return list(dict.fromkeys(needs)), unknown


def anywhere(found: Sequence[Use]) -> list[Need]:
    return list(dict.fromkeys(Need(use.access.array, _mode(use), TRUE) for use in found))


def search_for(found: Sequence[Use], body: Block, changing: Collection[Array | Symbol], names: Names) -> Search | None:
    """None if the answer could change with something `changing`, since the search would then run at every step."""
    marks: dict[tuple[Array, Mode], Marks] = {}
    for use in found:
        if (key := (use.access.array, _mode(use))) not in marks:
            marks[key] = Marks(*key, _array(names.fresh(f"{use.access.array.label}_marks"), BYTE))
    ends = _array(names.fresh("ends"), LONG)

    def probes(access: Access, context: Context) -> Iterator[Assign]:
        for slot, (key, each) in enumerate(marks.items()):
            is_wanted = any(use.access == access and (use.access.array, _mode(use)) == key for use in found)
            if is_wanted and not is_predictable(access.offset, context):
                yield Assign(each.bytes[access.offset,], number(1, BYTE))
                yield from widening(access.offset, ends[Poly.of(2 * slot),], ends[Poly.of(2 * slot + 1),])

    try:
        search = Search(inspector(body, probes, lambda _: True), tuple(marks.values()), ends)
        require_same_subscripts(search.body)
    except Declined:
        return None
    return None if any(each in changing for each in (*search.arrays, *free_symbols(search.body))) else search


def _array(name: str, type: Type) -> Array:
    return Array(name, type, Symbol(name, "parameter", POINTER), (ONE,), label=name)


def _mode(use: Use) -> Mode:
    return "claims" if use.writes else "reads"


def _offset(access: Access) -> Poly | None:
    return None if access.array.temporary else access.offset


def _is_exact(use: Use) -> bool:
    return all(is_affine(each, use.context.counters) for each in use.access.subscripts)


def _runs(shifts: Sequence[int]) -> Iterator[Sequence[int]]:
    start = 0
    for n in range(1, len(shifts) + 1):
        if n == len(shifts) or shifts[n] - shifts[n - 1] > NEAR:
            yield shifts[start:n]
            start = n


def _box(array: Array, writes: bool, offset: Poly, shifts: Sequence[int], context: Context, domains: Domains) -> Need:
    """An axis for each thing that varies, with the range that it has by itself."""
    strides: dict[Expr, Poly] = {}
    origin = ZERO
    for monomial, c in offset.terms:
        varying = [atom for atom in monomial if not atom.invariant]
        if len(varying) > 1:
            ends = range_of([(offset + shift, context) for shift in shifts], domains)
            return Need(array, "claims" if writes else "reads", TRUE, ((ONE, ends),))
        factor = Poly(((tuple(atom for atom in monomial if atom.invariant), c),))
        if varying:
            strides[varying[0]] = strides.get(varying[0], ZERO) + factor
        else:
            origin += factor
    axes = [(stride, between(*domains.extremes(Poly.of(atom), context))) for atom, stride in strides.items()]
    axes.append((ONE, between(index(origin + shifts[0]), index(origin + shifts[-1]))))
    is_full = len(shifts) == shifts[-1] - shifts[0] + 1 and _is_box(context) and set(strides) <= set(context.counters)
    return Need(array, "reads" if not writes else "fills" if is_full else "claims", domains.runs(context), tuple(axes))


def _is_box(context: Context) -> bool:
    """Whether every combination of its counters' values runs, if any does."""
    has_fixed_ends = all(each.lower.invariant and each.upper.invariant for each in context.loops)
    return context.certain and has_fixed_ends and all(each.invariant for each in context.tests)
