"""Builds a device's schedule from the outside in.

At each level the statements are distributed, and each part takes the first of these that fits: a routine; a grid of
threads; a wavefront; a loop on the host, around whatever fits inside it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from math import prod

from loopwright.ir.expr import Access, Symbol
from loopwright.ir.statement import Statement
from loopwright.ir.tree import Node, Strategy
from loopwright.options import Choices
from loopwright.plan.device.grids import Grid, grid_of, summed_by
from loopwright.plan.device.teams import shared_loop
from loopwright.plan.device.wavefronts import wavefront_of
from loopwright.plan.distribution import distribute
from loopwright.plan.gains import Gains
from loopwright.plan.locality import Movement, accesses_of, constant_trips, is_short, movement, traffic
from loopwright.plan.nest import Nest
from loopwright.plan.recognition import Recogniser
from loopwright.plan.repository import Implementation
from loopwright.polyhedra.domains import Domains
from loopwright.polyhedra.schedule import Band, Leaf, Library, Schedule, in_order

_ROUTINES = re.compile("lw_[sdcz](gemm|trsm|substitute|trmm|potrf|getrf|eliminate)")
"""Those of `device_routines.h`. Generated code does the others as fast, and fuses them with their neighbours."""
LONGEST_WINDOW = 1024


class DeviceScheduler:
    def __init__(self, everything: Nest, domains: Domains, may_regroup: bool, choices: Choices) -> None:
        self.gains = Gains()
        self.shared_loops: dict[Statement, Node] = {}
        """What to run for the statements whose own loop a team shares."""
        self._statements, self._may_regroup = everything.statements, may_regroup
        self._recogniser = Recogniser(domains, self.gains, may_regroup, choices.library)
        self._may_reorder, self._wants_local_memory = choices.reorder, choices.local is True

    def schedule(self, nest: Nest) -> Schedule:
        return in_order([self._part(part) for part in self._parts(nest)])

    def _parts(self, nest: Nest) -> list[Nest]:
        return distribute(nest, lambda part: self._routine(part) is not None, _joined, is_roomy=True)

    def _routine(self, nest: Nest) -> Implementation | None:
        found = None if nest.standing_in else self._recogniser.implementation(nest)
        return found if found and _ROUTINES.fullmatch(found.routine) else None

    def _part(self, nest: Nest) -> Schedule:
        if not nest.common:
            return in_order([Leaf(each) for each in nest.statements])
        if found := self._routine(nest):
            self.gains.note(f"{found.concept.name} is a library call", nest, by="library")
            noted = len(self.gains.steps)
            stand_in = self.schedule(replace(nest, standing_in=True))
            del self.gains.steps[noted:]
            return Library(found.routine, found.arguments, stand_in)
        if grid := grid_of(nest):
            return self._launched(nest, grid)
        lead = nest.common[0]
        inside = nest.inside(lead)
        is_enough = any(grid_of(part) or self._routine(part) for part in self._heavy_parts(inside))
        if not is_enough and self._may_reorder and (wave := wavefront_of(nest)):
            self.gains.note(f"loops {_labels(wave.loops)} run as a wavefront", nest, by="reorder")
            return Band("wave", wave.row, self._launched(nest.within(wave.row), wave.grid, wave.loops[-1]))
        return Band(lead.stem, nest.row(lead), self.schedule(inside))

    def _heavy_parts(self, nest: Nest) -> list[Nest]:
        return [part for part in self._parts(nest) if part.common and set(part.statements) & set(nest.heavy)]

    def _launched(self, nest: Nest, grid: Grid, follower: Symbol | None = None) -> Schedule:
        """Neighbouring threads take the grid's last loop, unless they are a team. A `follower` is fixed in each."""
        fixed = [follower] if follower else []
        in_teams = self._wants_teams(_inside(nest, [*grid.loops[-2:], *fixed]), grid)
        in_teams &= not any(map(nest.spreads_over, grid.reduced))
        loops = grid.loops[-2:] if in_teams else grid.loops
        self.gains.note(f"{'teams of ' * in_teams}threads share {_named(loops)}", nest, by="threads")
        schedule = self._in_threads(_inside(nest, [*loops, *fixed]), in_teams)
        if follower:
            schedule = Band(follower.stem, nest.row(follower), schedule)
        for axis, counter in enumerate(reversed(loops), int(in_teams)):
            strategy = Strategy("grid", grid.reduced, axis=axis, line=self._line_of(counter, nest))
            schedule = Band(counter.stem, nest.row(counter), schedule, strategy)
        return schedule

    def _line_of(self, counter: Symbol, nest: Nest) -> int:
        span, outermost = self.gains.loops.get(counter), nest.statements[0].origin
        return span.line if span and outermost and span.path == outermost.path else 0

    def _wants_teams(self, nest: Nest, grid: Grid) -> bool:
        """`nest` is what one team would run."""
        if any(map(self._shared_loop, nest.heavy)):
            return True
        if not all(_has_lanes(nest, each) for each in nest.heavy) or self._reads_windows(nest, grid):
            return False
        # One loop is seldom long enough to fill a device.
        return len(grid.loops) == 1 or any(_streams_inside(each, grid) for each in nest.heavy)

    def _reads_windows(self, nest: Nest, grid: Grid) -> bool:
        """Whether neighbouring iterations read short stretches that overlap, so that threads coalesce as they are."""
        trips = {each: [constant_trips(each, it) or 0 for it in nest.loops_of(each)] for each in nest.statements}
        if not all(0 < prod(trips[each]) <= LONGEST_WINDOW for each in nest.heavy):
            return False
        return self._wants_local_memory or any(
            _overlaps(access, grid.loops[-1], counter, count)
            for each in nest.statements
            for counter, count in zip(nest.loops_of(each), trips[each], strict=True)
            for access in accesses_of([each])
        )

    def _shared_loop(self, statement: Statement) -> Node | None:
        others = [each.node for each in self._statements if each is not statement]
        return shared_loop(statement.node, others, self._may_regroup)

    def _in_threads(self, nest: Nest, in_teams: bool) -> Schedule:
        """As it was written, but that a team shares the innermost loops."""
        parts: list[Schedule] = []
        for loops, group in groupby(nest.statements, lambda each: nest.loops_of(each)[:1]):
            part = nest.only(group)
            if not loops:
                parts += map(Leaf, part.statements)
                shared = {each: self._shared_loop(each) for each in part.statements if in_teams}
                self.shared_loops |= {each: node for each, node in shared.items() if node}
                continue
            (lead,) = loops
            has_long = any(not is_short(each, it) for each in part.statements for it in part.loops_of(each)[1:])
            lanes = _lanes(part, lead) if in_teams and not has_long else None
            inside = self._in_threads(part.inside(lead), in_teams and lanes is None)
            parts.append(Band(lead.stem, part.row(lead), inside, lanes or Strategy()))
        return in_order(parts)


def _has_lanes(nest: Nest, statement: Statement) -> bool:
    """Whether a team could share its innermost long loop."""
    loops = nest.loops_of(statement)
    while loops and is_short(statement, loops[-1]):
        loops.pop()
    if not loops:
        return False
    line = _inside(nest.only(each for each in nest.statements if loops[-1] in each.counters), loops[:-1])
    return _lanes(line, loops[-1]) is not None


def _overlaps(access: Access, shared: Symbol, inner: Symbol, trips: int) -> bool:
    if access.array.temporary or not {shared, inner} <= access.symbols:
        return False
    step, pitch = (access.offset.slope(each) for each in (shared, inner))
    if step is None or pitch is None:  # It clamps.
        return movement(access, shared) < Movement.FAR
    return any(step == pitch * n for n in range(1 - trips, trips))


def _streams_inside(statement: Statement, grid: Grid) -> bool:
    """Whether it reads data that no other thread does, and in order only along its innermost loop."""
    last = statement.counters[-1]
    has_own = any({last, *grid.loops} <= it.symbols for it in accesses_of([statement]) if not it.array.temporary)
    return has_own and traffic([statement], last) < traffic([statement], grid.loops[-1])


def _lanes(nest: Nest, counter: Symbol) -> Strategy | None:
    reduced = None if is_short(nest.statements[0], counter) else summed_by(nest, counter)
    return None if reduced is None else Strategy("team", reduced)


def _inside(nest: Nest, loops: Sequence[Symbol]) -> Nest:
    for counter in loops:
        nest = nest.inside(counter)
    return nest


def _joined(nest: Nest, first: Nest, second: Nest) -> Nest | None:
    """One launch in place of two, if it has all the threads of both."""
    both = nest.only(first.statements + second.statements)
    if not first.common and not second.common:
        return both
    grids = [grid_of(each) if each.common else None for each in (both, first, second)]
    if not (grids[0] and grids[1] and grids[2]) or any(map(both.spreads_over, grids[0].reduced)):
        return None
    return both if {*grids[1].loops, *grids[2].loops} <= {*grids[0].loops} else None


def _labels(loops: Sequence[Symbol]) -> str:
    return ", ".join(each.label for each in loops)


def _named(loops: Sequence[Symbol]) -> str:
    return f"loop{'s' * (len(loops) > 1)} {_labels(loops)}"
