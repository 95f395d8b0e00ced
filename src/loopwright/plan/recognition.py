"""Asks the concepts what a nest is, and the repository whether a routine can run it."""

from __future__ import annotations

from functools import reduce
from itertools import takewhile

from loopwright.concepts.binding import bind
from loopwright.concepts.concept import REDUCTION
from loopwright.concepts.contractions import Contraction, contraction_of
from loopwright.concepts.matching import match
from loopwright.concepts.methods import METHODS
from loopwright.concepts.shapes import shapes_of
from loopwright.concepts.tensors import products_in
from loopwright.concepts.triangular import RECURRENCES
from loopwright.ir.expr import Symbol
from loopwright.ir.statement import Statement
from loopwright.plan.gains import Gains
from loopwright.plan.graph import Group, components
from loopwright.plan.locality import is_short
from loopwright.plan.nest import Nest
from loopwright.plan.repository import (
    Implementation,
    implementation_of,
    implementation_of_method,
    implementation_of_recurrence,
)
from loopwright.polyhedra.domains import Domains


class Recogniser:
    def __init__(self, domains: Domains, gains: Gains, may_regroup: bool, may_call: bool = True) -> None:
        self._domains, self._gains, self._may_regroup = domains, gains, may_regroup
        self._may_call = may_call and may_regroup
        self._settled: set[Statement] = set()
        self._implementations: dict[tuple[Group, tuple[Symbol, ...]], Implementation | None] = {}

    def implementation(self, nest: Nest) -> Implementation | None:
        if nest.tiled or not nest.common or not self._may_call or (nest.threaded and nest.depth < 3):
            return None
        if nest.adds_to_copies:
            return None
        key = nest.statements, nest.outer
        if key not in self._implementations:
            is_long = not any(is_short(nest.statements[0], each) for each in nest.common)
            self._implementations[key] = self._routine_for(nest) if is_long else None
        return self._implementations[key]

    def batch_loop(self, nest: Nest) -> Symbol | None:
        """A loop to put outermost on the way to a matrix product, unless threads on the outer loops lead there."""
        statement, loops = nest.statements[0], nest.common
        if len(nest.statements) > 1 or nest.tiled or nest.adds_to_copies or not self._may_call:
            return None
        if len(loops) <= 3 or not all(each.commutes for each in nest.dependences):
            return None
        products = ({*each.counters.values()} for each in products_in(statement, loops))
        is_only_summed = not any(map(nest.is_free, loops[:-3]))
        for own in takewhile(lambda own: is_only_summed or own != {*loops[-3:]}, products):
            others = sorted((each for each in loops if each not in own), key=lambda each: not nest.is_free(each))
            if self.implementation(reduce(Nest.inside, others, nest)):
                return others[0]
        return None

    def _routine_for(self, nest: Nest) -> Implementation | None:
        if len(nest.statements) == 1 and (found := _contraction(nest)):
            return implementation_of(found, nest.statements[0], nest.outer, self._domains)
        if nest.depth < 2 or any(each.counters[: len(nest.outer)] != nest.outer for each in nest.statements):
            return None
        matches = (match(each, nest.statements, nest.outer, self._domains) for each in RECURRENCES)
        if recurrence := next(filter(None, matches), None):
            return implementation_of_recurrence(recurrence)
        bindings = (bind(each, nest.statements, nest.dependences, nest.outer, self._domains) for each in METHODS)
        return next((implementation_of_method(each) for each in bindings if each), None)

    def note(self, nest: Nest) -> None:
        """Records what each statement is, also where it will run as generated loops."""
        edges = [(each.source, each.sink) for each in nest.dependences if not each.commutes]
        for group in components(nest.statements, edges) if not nest.tiled else ():
            part = nest.only(group)
            for statement in group:
                if statement not in self._settled:
                    self._note_one(part, statement, nest)

    def _note_one(self, part: Nest, statement: Statement, nest: Nest) -> None:
        is_alone, loops = len(part.statements) == 1, nest.loops_of(statement)
        shape = contraction_of(statement, loops)
        if is_alone and (found := _contraction(part)):
            concepts = [found.concept]
        elif shape and not self.implementation(part):
            concepts = []
        elif not (concepts := shapes_of(statement, nest.statements, is_alone)):
            only_sums = is_alone and part.dependences and all(each.commutes for each in part.dependences)
            concepts = [REDUCTION] if only_sums and not contraction_of(statement, loops[1:]) else []
        for concept in concepts:
            self._gains.recognise(concept, (statement,))
            self._settled.add(statement)


def _contraction(nest: Nest) -> Contraction | None:
    statement = nest.statements[0]
    found = contraction_of(statement, nest.loops_of(statement))
    if found is None or not all(each.commutes for each in nest.dependences):
        return None
    is_apart = all(nest.is_free(counter) for letter, counter in found.counters.items() if letter != "p")
    return found if is_apart else None
