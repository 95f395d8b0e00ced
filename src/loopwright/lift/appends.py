"""The vectors from outside a region that it appends to, and which of them can be given their memory beforehand.

Only a vector that has no memory yet is given any, so nothing can point into it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from loopwright.ir.context import EVERYWHERE
from loopwright.ir.expr import ZERO, Access, Expr, Op, Poly, Symbol
from loopwright.ir.kernel import Assumption, Cell, Derivation, Growth, Kernel
from loopwright.ir.refusal import Declined
from loopwright.ir.rewrite import on_accesses, substitution
from loopwright.ir.tree import accesses, rewritten_block, walk, writes
from loopwright.ir.types import LONG, POINTER
from loopwright.lift.hopes import HAS_ROOM, STARTS_EMPTY
from loopwright.lift.trail import Trail
from loopwright.lift.values import Pointer, number_type, pointer_expr
from loopwright.source import syntax as s


@dataclass(frozen=True)
class Appended:
    """A vector, by the parameters that hold its three pointers on entry."""

    begin: Symbol
    end: Symbol
    capacity: Symbol


Appends = dict[Appended, tuple[s.Type, s.Span]]
"""With each vector's type, and a place where it is appended to."""


def needs_reserve(span: s.Span) -> Declined:
    reason = "appending may move the vector's elements to new memory"
    return Declined("allocation", span, reason, "call reserve() before the loop, or resize() and assign")


def unborn(appends: Appends, trail: Trail) -> frozenset[tuple[str, str]]:
    """What cannot be fetched on entry, since it may be an element that is yet to be appended, under any name."""
    elements = {number_type(type.vector_of, span) for type, span in appends.values() if type.vector_of}
    cells = (each for each in trail.sources.values() if isinstance(each, Cell))
    return frozenset((it.base.name, it.type.name) for it in cells if it.type in elements and it.base in trail.sources)


def with_appends(kernel: Kernel, appends: Appends, trail: Trail, may_grow: bool, may_have_room: bool) -> Kernel:
    for vector, (type, span) in appends.items():
        needs = tuple(_needs(kernel, vector))
        if not needs:
            continue
        if may_grow and (growth := _growth(kernel, vector, type, needs, trail)):
            kernel = replace(kernel, growths=(*kernel.growths, growth))
        elif not may_have_room:
            raise needs_reserve(span)
        kernel = _as_one_array(kernel, vector, trail)
    return kernel


def _counts(kernel: Kernel, first: Symbol, last: Symbol) -> set[Symbol]:
    """The parameters that measure the distance between two pointers."""
    return {
        it.symbol for it in kernel.derivations if isinstance(it.source, Expr) and it.source.symbols == {first, last}
    }


def _needs(kernel: Kernel, vector: Appended) -> Iterator[Assumption]:
    room = _counts(kernel, vector.end, vector.capacity)
    return (each for each in kernel.assumptions if each.otherwise == HAS_ROOM and room & each.value.symbols)


def _growth(
    kernel: Kernel, vector: Appended, type: s.Type, needs: tuple[Assumption, ...], trail: Trail
) -> Growth | None:
    assert type.vector_of
    element, start = type.vector_of.spelling, trail.sources.get(vector.begin)
    if not isinstance(start, Cell):
        return None
    fields = [replace(start, offset=start.offset + n * POINTER.size) for n in (1, 2)]
    is_whole = fields == [trail.sources.get(vector.end), trail.sources.get(vector.capacity)]
    is_named = re.search(rf"vector<{re.escape(element)} ?[,>]", type.spelling)  # An enumeration goes by its integer.
    is_certain = all(each.context.certain for each in needs)
    address = pointer_expr(Pointer(start.base, start.offset))
    if address and is_whole and is_named and is_certain and not _shows_its_place(kernel, vector, fields[0]):
        return Growth(address, element, needs)
    return None


def _shows_its_place(kernel: Kernel, vector: Appended, end: Cell) -> bool:
    """Whether its pointers are used for more than its elements, its length and the store of its new end."""
    own = {vector.begin, vector.end, vector.capacity}
    sources = (each.source.symbols for each in kernel.derivations if isinstance(each.source, Expr))
    if any(own & each and each - own for each in sources):
        return True
    for statement in kernel.body:
        targets = {_place(each) for each in writes((statement,))}
        values = (part for node in walk((statement,)) for expr in node.expressions for part in expr.walk())
        if targets != {(end.base, end.offset)} and not own.isdisjoint(values):
            return True
    return False


def _place(access: Access) -> tuple[Symbol | None, Poly]:
    """Its base, and its distance from there in bytes. A temporary has neither yet."""
    return access.array.base, ZERO if access.array.temporary else access.offset * access.type.size


def _as_one_array(kernel: Kernel, vector: Appended, trail: Trail) -> Kernel:
    """Loops that also subscript the vector mean the elements that they append, as they do if it starts empty.

    y.push_back(b[i]); y[i] -= ...   ->   y[i] = b[i]; y[i] -= ...
    """
    walked = (each.array for each in accesses(kernel.body) if not each.array.temporary and not each.offset.invariant)
    array = next((each for each in walked if each.base == vector.begin), None)
    if array is None:
        return kernel

    def from_begin(access: Access) -> Access:
        is_appended = (access.array.base, access.type) == (vector.end, array.type)
        return array[access.subscripts] if is_appended else access

    lengths: dict[Expr, Poly] = dict.fromkeys(_counts(kernel, vector.begin, vector.end), ZERO)
    body = rewritten_block(kernel.body, on_accesses(from_begin))
    body = rewritten_block(body, substitution(lengths))
    filled = trail.parameter_for("filled", source := Op("-", (vector.end, vector.begin), LONG))
    return replace(
        kernel,
        body=body,
        derivations=(*kernel.derivations, Derivation(filled, source, EVERYWHERE)),
        assumptions=(*kernel.assumptions, Assumption(Poly.of(filled), 0, 0, EVERYWHERE, STARTS_EMPTY)),
        names=frozenset(trail.names.taken),
    )
