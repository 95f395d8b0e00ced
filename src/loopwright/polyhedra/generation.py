"""The loops that carry out a schedule.

Each band is generated on its own, with the counters around it as parameters. So the code has the schedule's shape:
whatever the schedule puts in one iteration stays in one iteration, which private temporaries and threads rely on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count

import islpy as isl

from loopwright.ir.build import floor_div, index
from loopwright.ir.expr import ZERO, Const, Expr, Op, Poly, Symbol
from loopwright.ir.rewrite import replacement, rewritten, substitution
from loopwright.ir.statement import Statement
from loopwright.ir.tree import THREAD, Block, Loop, Node, Routine, Scope, Sweep, branch, pruned, rewritten_block
from loopwright.ir.types import RANGE, SKEWED_AXIS, SWEEP
from loopwright.polyhedra.dependences import Row
from loopwright.polyhedra.readback import LESS, NODE_KINDS, condition_for, condition_from, ends_of, operands, poly_from
from loopwright.polyhedra.schedule import Band, InOrder, Leaf, Private, Schedule, Tiles, Written, members, subtrees
from loopwright.polyhedra.space import Space, variables_for

MOST_PIECES = 6
_IN_LOOP = "a loop"
"""Among the meanings of isl's names, wherever the band has become a loop."""
TILE_ENDS = tuple(
    (Symbol(f"lw_first_{name}", "counter"), Symbol(f"lw_last_{name}", "counter"))
    for name in ("step", "along", "across")
)
_NO_AXIS = Op("record", (Op("record", (index(0), index(0)), RANGE), index(0)), SKEWED_AXIS)


@dataclass(frozen=True)
class _Place:
    known: isl.Set
    """What holds of the parameters and of the counters in scope."""
    rows: tuple[tuple[Row, Symbol], ...] = ()
    """The bands around, each with the counter that runs through its values."""
    tile: tuple[tuple[Row, Symbol, Symbol], ...] = ()
    """The rows of the tile around, each with its first and last value."""


def generate(space: Space, schedule: Schedule, nodes: Mapping[Statement, Node], taken: frozenset[str]) -> Block:
    """`nodes` holds what to run for each statement. New counters avoid the `taken` names."""
    return pruned(_Generator(space, nodes, taken).block(schedule, _Place(space.known)))


class _Generator:
    def __init__(self, space: Space, nodes: Mapping[Statement, Node], taken: frozenset[str]) -> None:
        self._space, self._nodes, self._taken = space, nodes, taken

    def block(self, schedule: Schedule, place: _Place) -> Block:
        match schedule:
            case InOrder(children):
                return tuple(node for child in children for node in self.block(child, place))
            case Private(arrays, child):
                return (Scope(self.block(child, place), arrays),)
            case Band():
                return self._band(schedule, place)
            case Tiles():
                return self._tiles(schedule, place)
        first = members(schedule)[0]
        runs = _union([self._values(each, None, place).params() for each in members(schedule)])
        counters = {row[first].atoms[0]: counter for row, counter in place.rows if row[first].is_atom}
        if isinstance(schedule, Leaf):
            body = _renamed((self._nodes[first],), counters)
        elif isinstance(schedule, Written):
            body = _renamed(schedule.block, counters)
        else:
            given = tuple(rewritten(each, replacement(counters)) for each in schedule.arguments)
            loops = self.block(schedule.child, replace(place, known=place.known.intersect(_hull(runs))))
            body = (Routine(loops, schedule.name, given),)
        return branch(condition_for(runs, place.known, self._space.parameters), body)

    def _values(self, statement: Statement, row: Row | None, place: _Place) -> isl.Set:
        """The values that `row` takes for the statement's instances at this place."""
        space, variables = self._space, variables_for(statement.counters)
        rows = [
            *((each[statement], space.parameter((counter,))) for each, counter in place.rows),
            (row[statement] if row else ZERO, "value"),
        ]
        constraints = [space.constraints(statement.context, variables), *_equations(space, rows, variables)]
        for each, *ends in place.tile:
            first, last = (space.parameter((end,)) for end in ends)
            constraints.append(f"{first} <= {space.text(each[statement], variables)} <= {last}")
        pairs = space.map(f"{{ [{', '.join(variables.values())}] -> [value] : {' and '.join(constraints)} }}")
        return pairs.range().intersect_params(place.known).coalesce()

    def _tiles(self, tiles: Tiles, place: _Place) -> Block:
        runs = _union([self._values(each, None, place).params() for each in members(tiles)])
        if runs.is_empty():
            return ()
        known = place.known.intersect(_hull(runs))
        inside = replace(place, known=known)
        axes: list[Expr] = []
        for axis in tiles.axes:
            positions = {each: value - tiles.steps[each] * axis.slope for each, value in axis.row.items()}
            axes.append(Op("record", (self._range(positions, inside), index(axis.slope)), SKEWED_AXIS))
        nest = Op("record", (self._range(tiles.steps, inside), *[*axes, _NO_AXIS][:2], *tiles.advice), SWEEP)
        ends = TILE_ENDS[: len(tiles.rows)]
        tile = tuple((row, *pair) for row, pair in zip(tiles.rows, ends, strict=True))
        ordered = " and ".join(" <= ".join(self._space.parameter((end,)) for end in pair) for pair in ends)
        known = known.intersect(self._space.set(f"{{ : {ordered} }}"))
        body = self.block(tiles.child, replace(place, known=known, tile=tile))
        return branch(condition_for(runs, place.known, self._space.parameters), (Sweep(body, nest, ends, THREAD),))

    def _range(self, row: Row, place: _Place) -> Expr:
        """A range that holds the row's values at this place."""
        values = _enclosing(_union([self._values(each, row, place) for each in row]))
        return Op("record", tuple(map(index, ends_of(values, self._space.parameters))), RANGE)

    def _band(self, band: Band, place: _Place) -> Block:
        values = [found for each in members(band) if not (found := self._values(each, band.row, place)).is_empty()]
        if not values:
            return ()
        in_scope = self._taken | {counter.name for _, counter in place.rows}
        counter = Symbol(
            next(name for n in count(1) if (name := f"{band.name}{n if n > 1 else ''}") not in in_scope), "counter"
        )
        is_innermost = band.strategy.kind not in ("threads", "grid", "team") and not any(
            isinstance(each, Band) for each in subtrees(band.child)
        )
        pieces = (_pieces(values) if is_innermost else None) or [_enclosing(_union(values))]
        pinned = self._space.set(f"{{ [value] : value = {self._space.parameter((counter,))} }}")
        bodies = []
        for piece in pieces:
            known = place.known.intersect(_hull(piece.intersect(pinned).params()))
            bodies.append(
                self._inside(band, counter, place, replace(place, known=known, rows=(*place.rows, (band.row, counter))))
            )
        return _Reader(band, counter, bodies).block(self._scan(pieces, place.known), self._space.parameters)

    def _inside(self, band: Band, counter: Symbol, outside: _Place, place: _Place) -> Block:
        if band.strip is None:
            return self.block(band.child, place)
        (original, width), name = band.strip, self._space.parameter((counter,))
        row = dict.fromkeys(members(band), Poly.of(original))
        values = _hull(_union([self._values(each, row, outside) for each in row]))
        ends = (self._space.set(f"{{ [value] : value = {width}*{name} + {end} }}") for end in (0, width - 1))
        whole = reduce(lambda a, b: a.intersect(b), (values.intersect(end).params() for end in ends))
        sides = (
            self.block(band.child, replace(place, known=known)) for known in (place.known.intersect(whole), place.known)
        )
        return branch(condition_for(whole, place.known, self._space.parameters), *sides)

    def _scan(self, pieces: list[isl.Set], known: isl.Set) -> isl.AstNode:
        """isl's loops over the pieces, in ascending order."""
        named = (
            isl.UnionMap.from_map(piece.identity().set_tuple_name(isl.dim_type.in_, f"P{n}"))
            for n, piece in enumerate(pieces)
        )
        order = reduce(lambda a, b: a.union(b), named).align_params(known.get_space())
        style = isl.UnionMap("{ [c] -> atomic[0] }", context=self._space.isl)
        build = isl.AstBuild.from_context(known.align_params(order.get_space()))
        return (build.set_options(style) if len(pieces) == 1 else build).node_from_schedule_map(order)


class _Reader:
    """Turns isl's syntax tree for one band into nodes."""

    def __init__(self, band: Band, counter: Symbol, bodies: list[Block]) -> None:
        self._band, self._counter, self._bodies = band, counter, bodies

    def block(self, node: isl.AstNode, meanings: Mapping[str, Poly]) -> Block:
        kinds = NODE_KINDS
        if node.get_type() == kinds.block:
            children = node.block_get_children()
            return tuple(new for n in range(children.n_ast_node()) for new in self.block(children.get_at(n), meanings))
        if node.get_type() == kinds.if_:
            otherwise = self.block(node.if_get_else_node(), meanings) if node.if_has_else_node() else ()
            return branch(
                condition_from(node.if_get_cond(), meanings), self.block(node.if_get_then_node(), meanings), otherwise
            )
        if node.get_type() == kinds.for_:
            iterator = node.for_get_iterator().get_id().get_name()
            inside = meanings if node.for_is_degenerate() else {**meanings, _IN_LOOP: ZERO}
            return self._loop(
                node, meanings, lambda value: self.block(node.for_get_body(), {**inside, iterator: value})
            )
        name, argument = operands(node.user_get_expr())
        body, value = self._bodies[int(name.get_id().get_name()[1:])], poly_from(argument, meanings)
        if (
            self._band.strategy.is_on_device and _IN_LOOP not in meanings
        ):  # Or else every thread would run the one iteration.
            return (Loop(body, self._counter, value, value, strategy=self._band.strategy),)
        return body if value == Poly.of(self._counter) else rewritten_block(body, substitution({self._counter: value}))

    def _loop(self, node: isl.AstNode, meanings: Mapping[str, Poly], body: Callable[[Poly], Block]) -> Block:
        counter, strategy = self._counter, self._band.strategy
        lower = poly_from(node.for_get_init(), meanings)
        if node.for_is_degenerate():
            return body(lower)
        test, step = node.for_get_cond(), node.for_get_inc().get_val().to_python()
        upper = poly_from(operands(test)[1], meanings) - int(test.get_op_type() == LESS)
        if step == 1:
            return (Loop(body(Poly.of(counter)), counter, lower, upper, strategy=strategy),)
        inside = body(lower + Poly.of(counter) * step)
        return (Loop(inside, counter, ZERO, floor_div(upper - lower, step), strategy=strategy),)


def _equations(space: Space, rows: list[tuple[Poly, str]], variables: dict[Symbol, str]) -> Iterator[str]:
    """That each row has the named value. Tiles become pairs of bounds, which isl projects far better than divisions."""
    shifted = [(poly - poly.constant_term, f"({name} + {-poly.constant_term})") for poly, name in rows]
    tiles: dict[Expr, str] = {
        poly.atoms[0]: name for poly, name in shifted if poly.is_atom and isinstance(poly.atoms[0], Op)
    }
    for poly, name in shifted:
        if not poly.is_atom:
            known = Poly(tuple(term for term in poly.terms if term[0] and term[0][0] in tiles))
            name += "".join(f" - {c}*{tiles[monomial[0]]}" for monomial, c in known.terms)
            poly -= known
        match poly.atoms:
            case (Op("floordiv", (dividend, Const(int(width)))),) if poly.is_atom:
                yield f"0 <= {space.text(Poly.of(dividend), variables)} - {width}*({name}) < {width}"
            case _:
                yield f"{space.text(poly, variables)} = {name}"


def _renamed(block: Block, counters: Mapping[Expr, Symbol]) -> Block:
    """Tiles go first, and by way of stand-ins, since they are made of the old counters."""
    tiles = {key: Symbol(f"lw_tile{n}", "counter") for n, key in enumerate(counters) if not isinstance(key, Symbol)}
    if tiles:
        block = rewritten_block(block, replacement(tiles))
    return rewritten_block(block, replacement({tiles.get(key, key): counter for key, counter in counters.items()}))


def _union(sets: list[isl.Set]) -> isl.Set:
    return reduce(lambda a, b: a.union(b), sets).coalesce()


def _hull(values: isl.Set) -> isl.Set:
    return isl.Set.from_basic_set(values.remove_divs().simple_hull().remove_redundancies())


def _enclosing(values: isl.Set) -> isl.Set:
    """A simple interval around the values if there is one, since the statements inside test what remains."""
    hull = _hull(values)
    return hull if hull.is_bounded() else values.remove_divs().coalesce()


def _pieces(values: list[isl.Set]) -> list[isl.Set] | None:
    """Intervals throughout which the same statements run, so that an innermost loop needs no tests."""
    regions = [_union(values)]
    for each in values:
        regions = [part for r in regions for part in (r.intersect(each), r.subtract(each)) if not part.is_empty()]
        if len(regions) > MOST_PIECES:
            return None
    pieces = [piece for region in regions for piece in region.coalesce().make_disjoint().get_basic_sets()]
    is_plain = len(pieces) <= MOST_PIECES and not any(piece.dim(isl.dim_type.div) for piece in pieces)
    return [isl.Set.from_basic_set(piece) for piece in pieces] if is_plain else None
