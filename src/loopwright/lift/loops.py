"""Loops of any spelling, as counted loops where they are that.

A trial iteration gives a forecast. The real iteration then runs with each variable in closed form, and is checked
against the forecast. A variable with no closed form is *carried*: it goes through its home. A loop whose trips
cannot be counted becomes a `Repeat`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from loopwright.ir.affine import is_affine, is_affine_test
from loopwright.ir.build import TRUE, cast, compare, floor_div, holds, index, negation
from loopwright.ir.expr import ZERO, Expr, Poly, Symbol
from loopwright.ir.refusal import Declined
from loopwright.ir.tree import Break, Loop, Repeat, arrays, branch, writes
from loopwright.ir.types import LONG, integer
from loopwright.lift.branches import fork
from loopwright.lift.course import EMPTY, Course, Forecast
from loopwright.lift.digits import extents_of
from loopwright.lift.expressions import Expressions
from loopwright.lift.induction import Induction, agree
from loopwright.lift.rotation import left_over
from loopwright.lift.trial import RunBody, Slots, Trial, Trials
from loopwright.lift.values import UNDEFINED, Lost, Object, Pointer, Slot, Undefined, Value, is_reserved
from loopwright.source import syntax as s

DEEPEST_NEST = 12
Name = tuple[str, str]
"""What a counter is called in the kernel, and in reports."""
Iteration = Callable[[Poly, int], None]
"""Runs a loop's body, given the trips done and the phase."""


def too_deep(loop: s.Span) -> Declined:
    return Declined("too-large", loop, f"loops are nested more than {DEEPEST_NEST} deep")


class _Mispredicted(Exception):
    def __init__(self, slot: Slot | None) -> None:
        self.slot = slot


class Loops:
    def __init__(self, expressions: Expressions, run_body: RunBody) -> None:
        self._expressions, self._run_body = expressions, run_body
        self._trials = Trials(expressions, run_body)
        self.depth = 0

    def lift(self, loop: s.Loop) -> None:
        if self.depth >= DEEPEST_NEST:
            raise too_deep(loop.span)
        self.depth += 1
        try:
            with self._expressions.memory.copies.repeating():
                trial = self._trials.of(loop)
                _Lifter(self._expressions, self._run_body, loop, trial, self._trials.running).lift()
        finally:
            self.depth -= 1


class _Lifter:
    """Lifts one loop. Inside the trial of another, it only works out what the loop leaves behind."""

    def __init__(self, expressions: Expressions, run_body: RunBody, loop: s.Loop, trial: Trial, in_trial: bool) -> None:
        self._expressions, self._run_body = expressions, run_body
        self._scopes, self._store, self._trail = expressions.scopes, expressions.store, expressions.trail
        self._loop, self._span, self._trial, self._in_trial = loop, self._scopes.shown(loop.span), trial, in_trial
        self._kept = [slot for slot in trial.entries if self._scopes.is_needed_next_time(loop, slot[0])]
        self._needed = [slot for slot in trial.entries if self._is_needed_after(slot)]
        self._live = list(dict.fromkeys(self._kept + self._needed))
        self._first_new = len(self._scopes.declared)

    def lift(self) -> None:
        forecast = Forecast(self._expressions, self._loop, self._trial, self._kept, self._needed)
        demoted: set[Slot] = set()
        before = dict(self._store.slots)
        while True:
            try:
                with self._trail.block() as nodes:
                    if (course := forecast.course(demoted)) is None:
                        raise _Mispredicted(None)
                    self._counted(course)
                    readable = self._trail.readable
                self._trail.emit(*nodes)
                self._trail.readable = readable
                return
            except _Mispredicted as miss:
                self._store.slots = dict(before)
                if miss.slot is None:
                    self._repeated()
                    return
                demoted.add(miss.slot)

    def _is_needed_after(self, slot: Slot) -> bool:
        start = self._loop.start
        own = [node.variable for node in s.walk(start) if isinstance(node, s.Declare)] if start else []
        is_own = slot[0].variable in own and slot[0].calls == self._scopes.calls
        return not is_own and self._scopes.is_needed_after(self._loop, slot[0])

    # Counted loops

    def _counted(self, course: Course) -> None:
        store, loop, trial = self._store, self._loop, self._trial
        carried = self._carried(slot for slot in self._live if slot not in course.forms | course.phases[0])
        at_home = dict(carried)
        if trial.exits:  # A break overwrites these.
            store.slots |= course.finals
            at_home |= self._carried(course.finals)
        before = store.slots | dict.fromkeys(trial.entries, UNDEFINED)
        iteration = partial(self._iteration, course, before, carried, at_home)
        if self._in_trial:
            self._trail.emit(Repeat(()))
        elif len(course.phases) > 1:
            self._by_periods(course, iteration)
        else:
            self._by_trips(course, iteration)
        store.slots = before | at_home
        if not trial.exits:
            for slot, value in course.finals.items():
                store.set(slot, value, self._span)
        if loop.test_first and trial.test_has_effects and loop.test and self._needed:
            self._expressions.truth(loop.test)

    def _by_trips(self, course: Course, iteration: Iteration) -> None:
        owner, form = self._leading(course)
        name, label = owner.name, _label_of(owner, self._span)
        counts_up = form.step.value == 1 and isinstance(form.unknown.entry, Expr)
        extents = [course.trips]
        if counts_up and form.first == ZERO and not self._trial.exits:
            with self._trail.block():
                exact = self._expressions.integers.exact
                extents = extents_of(course.trips, form.unknown.symbol, self._trial.divisions, exact)
        if len(extents) > 1:
            self._by_digits((name, label), extents, ZERO, iteration)
            return
        name, lower = (name, form.first) if counts_up else (f"{name}_step", ZERO)
        self._emit_loop(
            (name, label), lower, lower + course.trips - 1, lambda counter: iteration(Poly.of(counter) - lower, 0)
        )

    def _by_digits(self, name: Name, extents: list[Poly], done: Poly, iteration: Iteration) -> None:
        integers = self._expressions.integers
        if done == ZERO and not all(
            integers.assume(Poly.of(atom), 1, LONG.limits[1], EMPTY) for extent in extents for atom in extent.atoms
        ):
            raise _Mispredicted(None)

        def inside(counter: Symbol) -> None:
            integers.digits.extents[counter] = extents[0]
            if len(extents) > 1:
                self._by_digits(name, extents[1:], done * extents[0] + counter, iteration)
            else:
                iteration(done * extents[0] + counter, 0)
            del integers.digits.extents[counter]

        self._emit_loop(name, ZERO, extents[0] - 1, inside)

    def _by_periods(self, course: Course, iteration: Iteration) -> None:
        period = len(course.phases)
        rounds = floor_div(course.trips, period)

        def one_round(counter: Symbol) -> None:
            for phase in range(period):
                iteration(Poly.of(counter) * period + phase, phase)

        owner = self._leading(course)[0]
        self._emit_loop((f"{owner.name}_round", _label_of(owner, self._span)), ZERO, rounds - 1, one_round)
        for phase in range(period - 1):
            runs = holds(left_over(course.trips, period), ">", phase)
            with self._trail.block(is_affine_test(runs, self._trail.counters)) as nodes:
                iteration(rounds * period + phase, phase)
            self._trail.emit(*branch(runs, tuple(nodes)))

    def _emit_loop(self, name: Name, lower: Poly, upper: Poly, fill: Callable[[Symbol], None]) -> None:
        trail = self._trail
        counter = trail.counter(name[0], lower, upper, name[1])
        is_static = is_affine(lower, trail.counters) and is_affine(upper, trail.counters)
        with trail.block(is_static and not self._trial.exits, (counter,) if is_static else ()) as body:
            fill(counter)
        if set(arrays(writes(body))) & set(arrays(lower.reads + upper.reads)):
            raise _Mispredicted(None)
        # A `size_t` from memory may be a sentinel of 2^63 or more, which a `long` bound would take for negative.
        wide = {atom for end in (lower, upper) for atom in end.atoms if not LONG.holds(atom.type)}
        starts_wide = not wide.isdisjoint(lower.atoms)
        if wide and (self._trial.exits or (len(wide) > 1 and not starts_wide)):
            raise _Mispredicted(None)
        ends = (cast(index(end), integer(8, signed=False)) for end in (lower, upper + 1))
        loop = Loop(tuple(body), counter, lower, upper, self._span)
        trail.emit(*branch(compare("<", *ends) if starts_wide else TRUE, (loop,)))

    def _leading(self, course: Course) -> tuple[Object, Induction]:
        """The variable that the test is on; one that counts up by one, if there is a choice."""
        assert self._trial.test
        tested = [
            (slot[0], form)
            for slot, form in course.forms.items()
            if isinstance(form, Induction) and form.unknown.symbol in self._trial.test.symbols
        ]
        return max(tested, key=lambda each: each[1].step.value == 1 and isinstance(each[1].unknown.entry, Expr))

    def _iteration(self, course: Course, before: Slots, carried: Slots, at_home: Slots, done: Poly, phase: int) -> None:
        store, loop = self._store, self._loop
        store.slots = before | carried | course.before(done, phase)
        if loop.test_first and loop.test and self._trial.test_has_effects:
            self._expressions.truth(loop.test)
        if not self._run_body(loop.body, lambda: self._leave(at_home, before)):
            return
        if loop.step:
            self._expressions.run(loop.step)
        if not loop.test_first and loop.test:
            self._expressions.truth(loop.test)
        for slot, predicted in course.after(done, phase).items():
            if not agree(store.get(slot, self._span), predicted, self._expressions.integers):
                raise _Mispredicted(slot)
        self._go_home(carried, before)

    # Other loops

    def _repeated(self) -> None:
        store, loop = self._store, self._loop
        carried = self._carried(self._live)
        store.slots |= dict.fromkeys(self._trial.entries, UNDEFINED) | carried
        before = dict(store.slots)
        leave = partial(self._leave, carried, before)

        def goes_on() -> bool:
            fails = negation(self._expressions.test(loop.test) if loop.test else TRUE)
            return fork(self._scopes, fails, leave, lambda: UNDEFINED, self._span, lambda _: True) is not None

        with self._trail.block(certain=False) as body:
            if not self._in_trial and (not loop.test_first or goes_on()) and self._run_body(loop.body, leave):
                if loop.step:
                    self._expressions.run(loop.step)
                if loop.test_first or goes_on():
                    self._go_home(carried, before)
        self._trail.emit(Repeat(tuple(body), self._span))
        store.slots = before

    # Carried variables

    def _carried(self, slots: Iterable[Slot]) -> Slots:
        """Sends the slots home, and gives what they hold there."""
        store, found = self._store, {}
        for slot in slots:
            store.send_home(slot, self._span)
            ends = [each.get(slot, UNDEFINED) for each in (self._trial.ends, *self._trial.exits)]
            if any(_leaves_its_array(store.slots[slot], end) for end in ends):
                store.slots[slot] = Lost(_wanders(slot))
            found[slot] = store.slots[slot]
        return found

    def _leave(self, at_home: Slots, before: Slots) -> None:
        self._go_home(at_home, before)
        self._trail.emit(Break())

    def _go_home(self, at_home: Slots, before: Slots) -> None:
        """Ends an iteration, and checks that it changed no more than its trial did."""
        store = self._store
        for slot, expected in at_home.items():
            store.send_home(slot, self._span)
            if not isinstance(expected, Lost) and store.slots[slot] not in (expected, UNDEFINED):
                raise Declined("pointer", self._span, _wanders(slot))
        new = set(self._scopes.declared[self._first_new :])
        for slot, value in store.slots.items():
            if slot not in self._trial.entries and slot[0] not in new and value != before.get(slot):
                raise Declined("unsupported", self._span, f"how the loop changes {slot[0].name} cannot be followed")


def _label_of(owner: Object, span: s.Span) -> str:
    """A range-for goes by its element, and the loop of a library function has only its place."""
    if owner.variable and owner.variable.spelling and not is_reserved(owner.name):
        return owner.name
    return owner.name.removesuffix("_at") if owner.name.endswith("_at") else f"on line {span.line}"


def _wanders(slot: Slot) -> str:
    return f"{slot[0].name} points into different arrays in different iterations"


def _leaves_its_array(entry: Value, end: Value) -> bool:
    if isinstance(entry, Pointer):
        return not isinstance(end, Undefined) and not (isinstance(end, Pointer) and end.root == entry.root)
    return isinstance(entry, Undefined) and not isinstance(end, Undefined | Expr)
