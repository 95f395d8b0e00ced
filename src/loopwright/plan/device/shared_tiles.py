"""Runs a nest with the shape of a matrix product in tiles, whose operands a group loads once, into shared memory.

for all i, j: for k: s += f(a[i][k], b[k][j])   ->   for all tiles: for each chunk of k:
                                                         a_tile = ...; b_tile = ...; wait
                                                         for k in chunk: s += f(a_tile[k][i], b_tile[k][j])

All of a group's threads must reach each wait. So those past the edge repeat the last row or column, and store nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

from loopwright.ir.build import conjunction, extremum, floor_div, holds
from loopwright.ir.expr import ONE, ZERO, Access, Array, Expr, Poly, Symbol
from loopwright.ir.names import Names
from loopwright.ir.rewrite import replacement, rewritten, substitution
from loopwright.ir.statement import unconditional_reads
from loopwright.ir.tasks import Shared, Wait
from loopwright.ir.tree import (
    Assign,
    Block,
    If,
    Loop,
    Node,
    Scope,
    accesses,
    arrays,
    assignments,
    loops,
    reads,
    rewritten_block,
    transformed,
    walk,
    writes,
)
from loopwright.plan.device.jamming import AT_ONCE, Strip, can_jam, private_copy, together
from loopwright.plan.locality import movement

SIDE = 16
"""Of a group; and the length of a chunk."""
ROW = SIDE * AT_ONCE + 1
"""Of a tile in shared memory. It is odd, so that a column lies in different banks."""
MOST_BYTES = 32 * 1024


@dataclass(frozen=True)
class _Operand:
    access: Access
    axis: int
    """0 if it moves with the rows, 1 with the columns."""
    tile: Array


def in_shared_tiles(nest: Loop, names: Names) -> Block | None:
    """Its grid's groups must be `SIDE` threads square."""
    match nest.body:
        case (Loop() as inner,) if inner.strategy.kind == "grid" and inner.strategy.axis > 0:
            match in_shared_tiles(inner, names):
                case (Shared(body, declared),):
                    return (Shared((replace(nest, body=body),), declared),)
        case (Loop() as inner,) if inner.strategy.kind == "grid" and can_jam(nest, inner):
            if len(summing := loops(inner.body)) == 1 and (found := _operands(nest, inner, summing[0], names)):
                return (Shared((_tiled(nest, inner, summing[0], found, names),), tuple(it.tile for it in found)),)
    return None


def _operands(rows: Loop, columns: Loop, summing: Loop, names: Names) -> list[_Operand] | None:
    counters, steps = (rows.counter, columns.counter), summing.body
    around = [each for each in walk(columns.body) if isinstance(each, If) and summing in walk((each,))]
    is_uniform = all(not each.test.reads and each.test.symbols.isdisjoint(counters) for each in around)
    is_plain = all(isinstance(each, Assign | Scope) for each in walk(steps)) and not any(
        each.indirections for each in accesses(columns.body)
    )
    is_long = ((summing.upper - summing.lower).value or SIDE) >= SIDE - 1
    if not (is_uniform and is_plain and is_long and all(each.array.temporary for each in writes(steps))):
        return None
    sure = {access for each in assignments(steps) for access in unconditional_reads(each.value)}
    changed, found = arrays(writes(columns.body)), []
    for access in dict.fromkeys(each for each in reads(steps) if not each.array.temporary):
        axes = [n for n, counter in enumerate(counters) if counter in access.symbols]
        if len(axes) == 1 and summing.counter in access.symbols and access in sure and access.array not in changed:
            tile = Array(names.fresh(f"{access.array.label}_tile"), access.type, None, (ONE,), (Poly.of(SIDE * ROW),))
            found.append(_Operand(access, axes[0], tile))
    fits = sum(SIDE * ROW * each.access.type.size for each in found) <= MOST_BYTES
    return found if fits and {each.axis for each in found} == {0, 1} else None


def _tiled(rows: Loop, columns: Loop, summing: Loop, operands: list[_Operand], names: Names) -> Loop:
    strips = [Strip(it, Symbol(names.fresh(f"{it.counter.stem}_strip"), "counter"), SIDE) for it in (rows, columns)]
    chunk, step = (Symbol(names.fresh(f"{summing.counter.stem}_{it}"), "counter") for it in ("chunk", "step"))
    first = summing.lower + Poly.of(chunk) * SIDE

    def copy(numbers: tuple[int, ...]) -> Block:
        places = [strip.place(n) for strip, n in zip(strips, numbers, strict=True)]
        exists = conjunction(*(holds(at, "<=", strip.loop.upper) for strip, at in zip(strips, places, strict=True)))
        staged: dict[Expr, Expr] = {
            each.access: each.tile[Poly.of(step) * ROW + strips[each.axis].member + numbers[each.axis] * SIDE,]
            for each in operands
        }

        def changed(node: Node) -> Block:
            if isinstance(node, Loop):
                return (replace(node, body=rewritten_block(node.body, replacement(staged))),)
            return (If((node,), exists),) if isinstance(node, Assign) and not node.target.array.temporary else (node,)

        inside: dict[Expr, Poly] = {
            strip.loop.counter: extremum("min", at, strip.loop.upper) for strip, at in zip(strips, places, strict=True)
        }
        return private_copy(transformed(columns.body, changed), inside, names)

    def in_chunks(node: Node) -> Block:
        if not isinstance(node, Loop):
            return (node,)
        steps = rewritten_block(node.body, substitution({summing.counter: first + step}))
        inner = Loop(steps, step, ZERO, extremum("min", Poly.of(SIDE - 1), summing.upper - first))
        loads = (load for each in operands for load in _loads(each, strips, summing, first))
        return (
            Loop(
                (*loads, Wait("group"), inner, Wait("group")),
                chunk,
                ZERO,
                floor_div(summing.upper - summing.lower, SIDE),
            ),
        )

    body = transformed(tuple(together([*map(copy, product(range(AT_ONCE), repeat=2))], names)), in_chunks)
    return replace(strips[0].threads, body=(replace(strips[1].threads, body=body),))


def _loads(operand: _Operand, strips: list[Strip], summing: Loop, first: Poly) -> list[Assign]:
    """Neighbouring threads load neighbouring elements, whichever way the operand lies."""
    strip = strips[operand.axis]
    along_steps = movement(operand.access, summing.counter) < movement(operand.access, strip.loop.counter)
    place, step = (each.member for each in (strips if along_steps else reversed(strips)))
    loads = []
    for number in range(AT_ONCE):
        at = strip.place(number) - strip.member + place
        inside: dict[Expr, Poly] = {
            strip.loop.counter: extremum("min", at, strip.loop.upper),
            summing.counter: extremum("min", first + step, summing.upper),
        }
        element = rewritten(operand.access, substitution(inside))
        loads.append(Assign(operand.tile[step * ROW + place + number * SIDE,], element))
    return loads
