"""Gives each thread several iterations at once, so that their loads overlap, and what they share is loaded once.

for all i: for k: c[i] += a[i][k] * b[k]   ->   for all pairs i, i + 1: for k: c[i] += ...; c[i + 1] += ...
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from loopwright.ir.build import conjunction, extremum, floor_div, holds
from loopwright.ir.expr import ZERO, Array, Poly, Substitution, Symbol
from loopwright.ir.names import Names
from loopwright.ir.rewrite import on_accesses, substitution
from loopwright.ir.tree import (
    Assign,
    Block,
    Break,
    If,
    Loop,
    Node,
    Repeat,
    Scope,
    assignments,
    branch,
    loops,
    reads,
    rewritten_block,
    transformed,
    walk,
)
from loopwright.plan.device.grids import WARP

AT_ONCE = 4
HEAVIEST = 160
"""The weight of one iteration's expressions. A heavier one has enough to overlap."""


@dataclass(frozen=True)
class Strip:
    """The iterations of one thread, which lie `gap` apart."""

    loop: Loop
    thread: Symbol
    gap: int

    @property
    def threads(self) -> Loop:
        """The loop over the strips."""
        last = (floor_div(self.loop.upper - self.loop.lower, self.gap * AT_ONCE) + 1) * self.gap - 1
        return replace(self.loop, counter=self.thread, lower=ZERO, upper=last)

    @property
    def member(self) -> Poly:
        """The thread's place among the `gap` threads whose strips interleave."""
        return Poly.of(self.thread) - floor_div(Poly.of(self.thread), self.gap) * self.gap

    def place(self, number: Poly | int) -> Poly:
        first = self.loop.lower + self.thread + floor_div(Poly.of(self.thread), self.gap) * (self.gap * (AT_ONCE - 1))
        return first + Poly.of(number) * self.gap

    def one_by_one(self, body: Block, names: Names) -> Block:
        """For a strip that the loop's end cuts short."""
        number = Symbol(names.fresh("turn"), "counter")
        last = extremum("min", Poly.of(AT_ONCE - 1), floor_div(self.loop.upper - self.place(0), self.gap))
        placed = rewritten_block(body, substitution({self.loop.counter: self.place(Poly.of(number))}))
        return (Loop(placed, number, ZERO, last),)


def jammed(nest: Loop, names: Names) -> Loop:
    """Rows of the grid's last two loops; and columns too, where an inner loop reads operands that those share."""
    inner = nest.body[0]
    if nest.strategy.axis == 0:
        is_stream = not loops(nest.body) and can_jam(nest, nest)
        return _in_strips([(nest, WARP)], nest.body, names)[0] if is_stream else nest
    if len(nest.body) > 1 or not isinstance(inner, Loop) or inner.strategy.kind != "grid":
        return nest
    if inner.strategy.axis > 0:
        return replace(nest, body=(jammed(inner, names),))
    if not can_jam(nest, inner):
        return nest
    rows, *columns = _in_strips([(nest, 1), *[(inner, WARP)] * _shares_operands(nest, inner)], inner.body, names)
    return replace(rows, body=(columns[0] if columns else replace(inner, body=rows.body),))


def _in_strips(gaps: Sequence[tuple[Loop, int]], body: Block, names: Names) -> list[Loop]:
    """For each loop, one over its strips. Each holds the body for a strip of them all."""
    strips = [Strip(loop, Symbol(names.fresh(f"{loop.counter.stem}_strip"), "counter"), gap) for loop, gap in gaps]
    copies = [
        private_copy(body, {it.loop.counter: it.place(n) for it, n in zip(strips, at, strict=True)}, names)
        for at in product(range(AT_ONCE), repeat=len(strips))
    ]
    for strip in reversed(strips):
        body = strip.one_by_one(body, names)
    is_whole = conjunction(*(holds(each.place(AT_ONCE - 1), "<=", each.loop.upper) for each in strips))
    body = branch(is_whole, tuple(together(copies, names)), body)
    return [replace(each.threads, body=body) for each in strips]


def can_jam(rows: Loop, columns: Loop) -> bool:
    nodes, counters = list(walk(columns.body)), {rows.counter, columns.counter}
    ends = [end for each in loops((columns,)) for end in (each.lower, each.upper)]
    return (
        not any(end.reads or end.symbols & counters for end in ends)
        and not any(isinstance(each, Repeat | Break) for each in nodes)
        and not any(array.extents for each in nodes if isinstance(each, Scope) for array in each.arrays)
        and sum(expr.weight for each in nodes for expr in each.expressions) <= HEAVIEST
    )


def _shares_operands(rows: Loop, columns: Loop) -> bool:
    loaded = [it for loop in loops(columns.body) for it in reads(loop.body) if loop.counter in it.symbols]
    has_tests = any(isinstance(each, If) and not each.test.invariant for each in walk(columns.body))
    return not has_tests and all(any(it.counter not in each.symbols for each in loaded) for it in (rows, columns))


def private_copy(body: Block, places: Substitution, names: Names) -> Block:
    """One iteration, with temporaries of its own."""
    own = [array for each in walk(body) if isinstance(each, Scope) for array in each.arrays]
    new = {array: replace(array, name=names.fresh(array.label or array.name)) for array in own}
    body = rewritten_block(body, substitution(places))
    body = rewritten_block(body, on_accesses(lambda each: new.get(each.array, each.array)[each.subscripts]))
    return transformed(
        body,
        lambda each: [replace(each, arrays=tuple(new[it] for it in each.arrays)) if isinstance(each, Scope) else each],
    )


def together(copies: Sequence[Block], names: Names) -> Iterator[Node]:
    """Independent copies of one block, statement by statement. All the loads of a statement come before its stores."""
    for nodes in zip(*copies, strict=True):
        first = nodes[0]
        if isinstance(first, Scope | Loop) or (isinstance(first, If) and _is_one_test(nodes)):
            yield _merged(nodes, names)
        elif isinstance(first, Assign) and not first.target.array.temporary:
            yield _loads_first(assignments(nodes), names)
        else:
            yield from nodes


def _merged(nodes: Sequence[Node], names: Names) -> Node:
    blocks = (tuple(together(each, names)) for each in zip(*(node.blocks for node in nodes), strict=True))
    merged = nodes[0].with_blocks(lambda _: next(blocks))
    declared = tuple(array for each in nodes if isinstance(each, Scope) for array in each.arrays)
    return replace(merged, arrays=declared) if isinstance(merged, Scope) else merged


def _is_one_test(nodes: Sequence[Node]) -> bool:
    return len({each.expressions for each in nodes}) == 1


def _loads_first(stores: Sequence[Assign], names: Names) -> Scope:
    values = [Array(names.fresh("value"), each.target.type)[()] for each in stores]
    loads = (Assign(value, each.value) for value, each in zip(values, stores, strict=True))
    saves = (replace(each, value=value) for value, each in zip(values, stores, strict=True))
    return Scope((*loads, *saves), tuple(each.array for each in values))
