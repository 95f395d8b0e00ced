"""Cuts a kernel into pieces that each have one loop to share, or none, inside the loops that stay sequential.

for t:                                 for t:
    for i: for j: b[i][j] = ...   ->       piece, sharing i
    s = f(s)                               piece
    for i: r += b[i][0]                    piece, sharing i and summing r
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count, groupby

from loopwright.ir.context import EVERYWHERE, Bounds, Context
from loopwright.ir.expr import Array, Symbol
from loopwright.ir.tree import Block, Compound, If, Loop, branch
from loopwright.plan.distribution import distribute
from loopwright.plan.locality import Movement, constant_trips, is_short, movement
from loopwright.plan.nest import Nest

FEW = 32
"""A loop with fewer iterations is shared only for want of another."""


@dataclass(frozen=True, eq=False)
class Piece(Compound):
    nest: Nest
    shared: Symbol | None = None
    reduced: frozenset[Array] = frozenset()
    takers: Symbol | None = None
    """If later pieces ask how many parts shared it."""


def cut(body: Block, nest: Nest) -> Block:
    """`nest` holds the statements of `body`."""

    def nodes(nest: Nest) -> Iterator[Loop | Piece]:
        parts = [nest] if _free_loops(nest) else distribute(nest, lambda _: False, _joined)
        for has_shares, run in groupby(parts, _has_shares):
            if not has_shares:
                yield piece(nest.only(statement for part in run for statement in part.statements))
                continue
            for part in run:
                if counter := _shared_loop(part):
                    yield replace(piece(part), shared=counter, reduced=part.reduced_by(counter) or frozenset())
                else:
                    lead = part.statements[0].context.loops[len(part.outer)]
                    yield Loop(tuple(nodes(part.inside(lead.counter))), lead.counter, lead.lower, lead.upper)

    def piece(nest: Nest) -> Piece:
        return Piece(_only(body, {each.number for each in nest.statements}, nest.outer, EVERYWHERE, count()), nest)

    return tuple(nodes(nest))


def pieces(control: Block, around: tuple[Loop, ...] = ()) -> Iterator[tuple[Piece, tuple[Loop, ...]]]:
    """Each with the sequential loops around it."""
    for node in control:
        if isinstance(node, Piece):
            yield node, around
        elif isinstance(node, Loop):
            yield from pieces(node.body, (*around, node))


def context_of(around: tuple[Loop, ...]) -> Context:
    return Context(tuple(Bounds(each.counter, each.lower, each.upper) for each in around))


def _long_loops(nest: Nest) -> list[Symbol]:
    return [each for each in nest.common if not is_short(nest.statements[0], each)]


def _free_loops(nest: Nest) -> list[Symbol]:
    return [each for each in _long_loops(nest) if nest.is_free(each)]


def _shared_loop(nest: Nest) -> Symbol | None:
    """One that moves far through memory gives each part one stretch, and the same from one piece to the next."""

    def merit(counter: Symbol) -> tuple[bool, int]:
        stores = {use.access for each in nest.heavy for use in each.uses if use.writes}
        is_long = (constant_trips(nest.statements[0], counter) or FEW) >= FEW
        return is_long, sum(movement(each, counter) == Movement.FAR for each in stores)

    summing = (each for each in _long_loops(nest) if nest.reduced_by(each) is not None)
    return max(_free_loops(nest) or summing, key=merit, default=None)


def _has_shares(nest: Nest) -> bool:
    if not nest.common:
        return False
    if _shared_loop(nest):
        return True
    inside = nest.inside(nest.common[0])
    return any(map(_has_shares, distribute(inside, lambda _: False, _joined)))


def _joined(nest: Nest, first: Nest, second: Nest) -> Nest | None:
    """One step in place of two, if they share the same loop either way."""
    both = nest.only(first.statements + second.statements)
    counters = {_shared_loop(each) for each in (first, second, both)}
    return both if len(counters) == 1 and None not in counters else None


def _only(
    block: Block, wanted: Collection[int], outer: Collection[Symbol], context: Context, numbers: Iterator[int]
) -> Block:
    """The statements with these numbers, without the `outer` loops."""
    kept: Block = ()
    for node in block:
        if not context.admits(node):
            kept += (node,) * (next(numbers) in wanted)
            continue
        inner = [_only(each, wanted, outer, where, numbers) for each, where in context.inside(node)]
        if isinstance(node, If):
            kept += branch(node.test, *inner)
        elif isinstance(node, Loop) and inner[0]:
            kept += inner[0] if node.counter in outer else (replace(node, body=inner[0]),)
    return kept
