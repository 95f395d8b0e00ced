"""Questions for those who are told an order, and must judge it or explain it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from loopwright.ir.context import EVERYWHERE
from loopwright.ir.expr import Expr, Poly, Symbol
from loopwright.polyhedra.carried import Kind
from loopwright.polyhedra.dependences import Dependence, Row, between, instances, touches
from loopwright.polyhedra.domains import Image, relation
from loopwright.polyhedra.readback import ends_of
from loopwright.polyhedra.space import Space, variables_for


def where(dependence: Dependence, row: Row, op: str) -> Dependence | None:
    """The pairs with `row(source) op row(sink)`."""
    source, sink, space = dependence.source, dependence.sink, dependence.space
    before, after = variables_for(source.counters), variables_for(sink.counters, "j")
    return _only(dependence, f"{space.text(row[source], before)} {op} {space.text(row[sink], after)}")


def reversed_by(dependence: Dependence, rows: Iterable[Row]) -> Dependence | None:
    """Pairs whose sink would come first, if these were the outermost loops."""
    for row in rows:
        if dependence.can_be(row, ">"):
            return where(dependence, row, ">")
        if (together := dependence.within(row)) is None:
            break
        dependence = together
    return None


def in_strides(dependence: Dependence, counter: Symbol, length: Poly) -> Dependence | None:
    """The pairs that remain if, in each run of its loop, any two values of the counter are `length` apart or more."""
    depth = dependence.source.counters.index(counter)
    stride = dependence.space.text(length, variables_for(dependence.source.counters))
    cases = [f"i{n} != j{n}" for n in range(depth)]
    mine, theirs = f"i{depth}", f"j{depth}"
    cases += [f"{mine} = {theirs}", f"{mine} + {stride} <= {theirs}", f"{theirs} + {stride} <= {mine}"]
    return _only(dependence, " or ".join(cases))


def _only(dependence: Dependence, test: str) -> Dependence | None:
    pairs = dependence.pairs.intersect(between(dependence.space, dependence.source, dependence.sink, test))
    return None if pairs.is_empty() else replace(dependence, pairs=pairs.coalesce(), _answers={})


def distances(dependence: Dependence, row: Row) -> tuple[int | None, int | None]:
    """The least and the greatest `row(sink) - row(source)`; None where there is no bound."""
    source, sink = (instances(dependence.space, it, [row[it]]) for it in (dependence.source, dependence.sink))
    gaps = dependence.pairs.apply_domain(source).apply_range(sink).deltas()
    least, most = (end.to_python() if end.is_int() else None for end in (gaps.dim_min_val(0), gaps.dim_max_val(0)))
    return least, most


def kind_of(dependence: Dependence) -> Kind:
    """The first that any of its pairs has."""

    def meet(source_writes: bool) -> bool:
        ends = []
        for statement, writes in ((dependence.source, source_writes), (dependence.sink, not source_writes)):
            uses = [use for use in statement.uses if use.access.array == dependence.array and use.writes == writes]
            if not uses:
                return False
            ends.append(touches(dependence.space, statement, uses))
        return not dependence.pairs.is_disjoint(ends[0].apply_range(ends[1].reverse()))

    return "reduction" if dependence.commutes else "flow" if meet(True) else "anti" if meet(False) else "output"


def hull(space: Space, images: Sequence[Image]) -> tuple[Poly, Poly] | None:
    """The least and the greatest value in some images of one polynomial each; None if they are always empty."""
    parts = (relation(space, context, polys).intersect_params(space.known).range() for context, polys in images)
    values = reduce(lambda left, right: left.union(right), parts).coalesce()
    return None if values.is_empty() else ends_of(values, space.parameters)


def assume(space: Space, test: Expr) -> None:
    """From now on, the parameters pass this affine test."""
    space.known = space.known.intersect(space.domain(EVERYWHERE.where(test)).params()).coalesce()
