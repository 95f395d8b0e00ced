"""Has a group copy the windows that its threads read into local memory, and compute from there.

for all i: for k: b[i] += a[(i + k) % n]   ->   for all groups: tile = a[first .. last + k]; wait
                                                    if away from the borders: for k: b[i] += tile[i - first + k]
                                                    else: as before
                                                    wait

A tile mirrors addresses, so a read from it is right under any condition. Its places outside the array hold zero, and
are never used. All of a group's threads reach each wait, those past the end of the grid included.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import prod

from loopwright.ir.build import cast, conjunction, floor_div, holds, index, number, select, undominated
from loopwright.ir.context import Bounds, Context
from loopwright.ir.expr import ONE, ZERO, Array, Call, Const, Expr, Op, Poly, Symbol
from loopwright.ir.names import Names
from loopwright.ir.rewrite import replacement, substituted, substitution
from loopwright.ir.tasks import GROUP, PLACE_IN_GROUP, Shared, Wait
from loopwright.ir.tree import Assign, Block, Let, Loop, arrays, branch, free_symbols, rewritten_block, writes
from loopwright.ir.types import LONG, integer
from loopwright.options import Choices
from loopwright.plan.device.borders import Trips, away_from_borders, trips_inside
from loopwright.plan.device.grids import WARP
from loopwright.plan.device.jamming import AT_ONCE, can_jam, private_copy, together
from loopwright.plan.device.shared import Extent, shared_loops
from loopwright.plan.device.shared_tiles import MOST_BYTES
from loopwright.plan.device.windows import Placed, Window, weighted, windows_in

LEAST_REUSE = 2
SMALL_STENCIL, SMALL_SIDE = 9, 3
"""With so few reads, or so narrow a window, the cache and jammed registers keep up with memory."""
_UNSIGNED = integer(4, signed=False)


@dataclass(frozen=True)
class Tiled:
    body: Block
    threads: tuple[int, int]
    """Along axes 0 and 1. A group must have just this shape."""
    labels: tuple[str, ...]


@dataclass(frozen=True)
class _Side:
    """How a group covers a stretch of one of the grid's loops."""

    loop: Loop
    thread: Symbol
    members: int
    turns: int

    @property
    def member(self) -> Poly:
        return Poly.of(Call("lw_member", (index(self.loop.strategy.axis),), LONG))

    @property
    def first(self) -> Poly:
        """The group's first iteration."""
        return self.loop.lower + (Poly.of(self.thread) - self.member) * self.turns

    def place(self, turn: Poly | int) -> Poly:
        """A thread's rows are neighbours, so that they share loads. Its columns are not, so that threads' are."""
        if self.loop.strategy.axis:
            return self.first + self.member * self.turns + turn
        return self.first + self.member + Poly.of(turn) * self.members

    def around(self, body: Block) -> Loop:
        groups = floor_div(self.loop.upper - self.loop.lower, self.members * self.turns) + 1
        return replace(self.loop, body=body, counter=self.thread, lower=ZERO, upper=groups * self.members - 1)


def in_window_tiles(
    nest: Loop, choices: Choices, names: Names, extent_of: Callable[[Array], Extent | None]
) -> Tiled | str:
    """Or why not."""
    chain = shared_loops((nest,))
    if any(outer.body != (inner,) for outer, inner in pairwise(chain)):
        return "its shared loops are not nested directly in each other"
    if chain[-1].strategy.axis:
        return "the loop for neighbouring threads has one iteration"
    if any(each.lower.reads or each.upper.reads for each in chain):
        return "the bounds of its shared loops come from data"
    loops = _tiled_loops(chain)
    grid = Context(tuple(Bounds(each.counter, each.lower, each.upper) for each in chain))
    simple, margins = away_from_borders(chain[-1].body, grid, names)
    jams = choices.registers and can_jam(loops[0], replace(loops[-1], body=simple))
    shapes = list(_shapes(loops, choices.group, jams, names))
    changed = arrays(writes(nest.body))
    windows = windows_in(simple, _lengths(shapes[0]), free_symbols((loops[0],)))
    if not (windows := [each for each in windows if each.array not in changed]):
        return "it reads no unchanging array in windows of a constant size"
    kept, sides = max(((_kept(windows, it, choices), it) for it in shapes), key=lambda each: len(each[0]))
    if not kept:
        return f"a group's windows take more than {MOST_BYTES // 1024} KB"
    tiles = [_Tile(each, sides, extent, names) for each in kept if (extent := extent_of(each.array))]
    if not tiles:
        return "its windows lie in rows behind a table of pointers"
    computing = _computing(_from_tiles(simple, tiles, {}), margins, chain[-1].body, sides, names)
    body: Block = (*(each.filling(names) for each in tiles), Wait("group"), *computing, Wait("group"))
    for side in reversed(sides):
        body = (side.around(body),)
    for loop in reversed(chain[: -len(sides)]):
        body = (replace(loop, body=body),)
    threads = sides[-1].members, prod(each.members for each in sides[:-1])
    labels = tuple(dict.fromkeys(each.window.array.label for each in tiles))
    return Tiled((Shared(body, tuple(each.array for each in tiles)),), threads, labels)


def _tiled_loops(chain: Sequence[Loop]) -> Sequence[Loop]:
    """The last two if they span a rectangle. Along the others, a group is one thread deep."""
    columns = chain[-1]
    ends = columns.lower.symbols | columns.upper.symbols
    return [*(each for each in chain if each.strategy.axis == 1 and each.counter not in ends), columns]


def _shapes(loops: Sequence[Loop], group: int | None, jams: bool, names: Names) -> Iterator[list[_Side]]:
    """The best first, and then those that need less memory."""
    threads = [Symbol(names.fresh(f"{each.counter.stem}_thread"), "counter") for each in loops]
    sizes = [group] if group else [GROUP, GROUP // 2, GROUP // 4]
    for size, turns in [(sizes[0], AT_ONCE)] * jams + [(each, 1) for each in sizes]:
        width = _filled(loops[-1], min(size, WARP) if len(loops) > 1 else size)
        counts = [_filled(loops[0], size // width), width][-len(loops) :]
        turns = turns if _filled(loops[0], counts[0] * turns) == counts[0] * turns else 1
        yield [_Side(*each) for each in zip(loops, threads, counts, [turns, 1], strict=False)]


def _filled(loop: Loop, most: int) -> int:
    """The least power of two that covers the loop, up to `most`."""
    last = (loop.upper - loop.lower).value
    return most if last is None else min(most, 1 << max(last, 0).bit_length())


def _lengths(sides: Sequence[_Side]) -> Trips:
    return {each.loop.counter: each.members * each.turns for each in sides}


def _kept(windows: Sequence[Window], sides: Sequence[_Side], choices: Choices) -> list[Window]:
    """Those that are wanted and fit, the most often read first."""
    lengths, room, kept = _lengths(sides), MOST_BYTES, []
    for window in sorted(windows, key=lambda each: each.reuse(lengths), reverse=True):
        size = _elements(window, sides) * window.array.type.size
        if size <= room and (choices.local is True or _pays(window, lengths)):
            room -= size
            kept.append(window)
    return kept


def _pays(window: Window, lengths: Trips) -> bool:
    side = max(each.stop - each.start for each in window.box(dict.fromkeys(lengths, 1)))
    is_small = window.count <= SMALL_STENCIL or side <= SMALL_SIDE
    return bool(window.steps) and not is_small and window.reuse(lengths) >= LEAST_REUSE


def _extents(window: Window, sides: Sequence[_Side]) -> list[int]:
    """Where neighbouring threads read different rows, an odd length puts those in different banks."""
    *outer, last = (each.stop - each.start for each in window.box(_lengths(sides)))
    return [*outer, last | any(window.steps.get(sides[-1].loop.counter, ())[:-1])]


def _elements(window: Window, sides: Sequence[_Side]) -> int:
    """Rounded up, so that every thread copies as many."""
    threads = prod(each.members for each in sides)
    return -(-prod(_extents(window, sides)) // threads) * threads


class _Tile:
    def __init__(self, window: Window, sides: Sequence[_Side], extent: Extent, names: Names) -> None:
        self.window, self._extent = window, extent
        self._firsts = {each.loop.counter: each.first for each in sides}
        self._threads, self._elements = prod(each.members for each in sides), _elements(window, sides)
        self._corner = [each.start for each in window.box(_lengths(sides))]
        self._extents = _extents(window, sides)
        self._strides = [prod(self._extents[axis + 1 :]) for axis in range(len(self._extents))]
        name = names.fresh(f"{window.array.label}_tile")
        self.array = Array(name, window.array.type, None, (ONE,), (Poly.of(self._elements),))

    def element(self, read: Placed) -> Expr:
        place = weighted(read.start, self._strides) - weighted(self._corner, self._strides)
        for counter, step in read.slopes.items():
            place += (Poly.of(counter) - self._firsts.get(counter, ZERO)) * weighted(step, self._strides)
        return self.array[place,]

    def filling(self, names: Names) -> Loop:
        """Neighbouring threads load neighbouring elements, and none that the array does not have on the device."""
        window, turn = self.window, Symbol(names.fresh("turn"), "counter")
        place = Poly.of(turn) * self._threads + PLACE_IN_GROUP
        digits = [_digit(place, *each) for each in zip(self._strides, self._extents, strict=True)]
        offset = window.origin + weighted(self._corner, window.pitches) + weighted(digits, window.pitches)
        for counter, step in window.steps.items():
            offset += self._firsts[counter] * weighted(step, window.pitches)
        at, (low, length) = Symbol(names.fresh("at"), "counter"), self._extent
        exists = conjunction(holds(at, ">=", low), holds(at, "<", low + length))
        value = select(exists, replace(window.array, strides=(ONE,))[Poly.of(at),], number(0, self.array.type))
        body = Let(at, index(offset)), Assign(self.array[place,], value)
        return Loop(body, turn, ZERO, Poly.of(self._elements // self._threads - 1))


def _digit(place: Poly, stride: int, extent: int) -> Poly:
    """In 32 bits without a sign, in which a device divides several times as fast."""
    value = cast(index(place), _UNSIGNED)
    if stride > 1:
        value = Op("/", (value, Const(stride, _UNSIGNED)), _UNSIGNED)
    return Poly.of(cast(Op("%", (value, Const(extent, _UNSIGNED)), _UNSIGNED), LONG))


def _from_tiles(block: Block, tiles: Sequence[_Tile], trips: Trips) -> Block:
    """Loops side by side may share a counter, so a read is known by its loops' lengths too."""
    here = ((tile, it) for tile in tiles for it in tile.window.reads if it.read.trips.items() <= trips.items())
    rule = replacement({each.read.access: tile.element(each) for tile, each in here})
    return tuple(
        node.with_expressions(rule).with_blocks(partial(_from_tiles, tiles=tiles, trips=trips_inside(node, trips)))
        for node in block
    )


def _computing(simple: Block, margins: list[Poly], original: Block, sides: Sequence[_Side], names: Names) -> Block:
    """A thread's iterations run together if all are away from the borders, and else one by one as they were."""

    def at(turn: Poly | int) -> dict[Expr, Poly]:
        return {each.loop.counter: each.place(turn if each.turns > 1 else 0) for each in sides}

    ends, turns = [each.loop.upper - each.loop.counter for each in sides], range(sides[0].turns)
    is_plain = _all_kept([substituted(margin, at(each)) for margin in (*ends, *margins) for each in turns])
    copies = [private_copy(simple, at(each), names) for each in turns]
    alone = branch(_all_kept(ends), original if margins else simple)
    if len(turns) == 1:
        return branch(is_plain, copies[0], rewritten_block(alone, substitution(at(0))) if margins else ())
    turn = Symbol(names.fresh("turn"), "counter")
    one_by_one = Loop(rewritten_block(alone, substitution(at(Poly.of(turn)))), turn, ZERO, Poly.of(turns[-1]))
    return branch(is_plain, tuple(together(copies, names)), (one_by_one,))


def _all_kept(margins: list[Poly]) -> Expr:
    return conjunction(*(holds(each, ">=", 0) for each in undominated(margins, min)))
