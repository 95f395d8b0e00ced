"""Which object each variable names, in the region and in the calls that are inlined into it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from loopwright.ir.affine import is_fixed
from loopwright.ir.expr import Poly
from loopwright.ir.refusal import Declined
from loopwright.ir.tree import Undefine
from loopwright.lift.liveness import Liveness, liveness_of
from loopwright.lift.store import Store
from loopwright.lift.tables import copy_of_table
from loopwright.lift.values import LocalArray, Object, Pointer, holds_array
from loopwright.source import Unit
from loopwright.source import syntax as s


class Scopes:
    def __init__(self, store: Store, host: s.Definition, region: s.Span, unit: Unit, is_threaded: bool) -> None:
        self.store = store
        self.calls: tuple[s.Expr, ...] = ()
        self.liveness: Liveness = liveness_of(host)
        self.declared: list[Object] = []
        """In the order in which their declarations ran."""
        self.is_threaded = is_threaded
        """Pragmas read variables, share them and make private copies of them, and liveness sees none of that."""
        self._host, self._region, self._unit = host, region, unit
        self._function = host
        """The one whose statements are running."""
        self._places: dict[tuple[s.Variable | s.Expr, tuple[s.Expr, ...]], Pointer] = {}

    @contextmanager
    def inside(self, call: s.Expr, callee: s.Definition) -> Iterator[None]:
        outer = self.calls, self.liveness, self._function
        self.calls, self.liveness, self._function = (*self.calls, call), liveness_of(callee), callee
        try:
            yield
        finally:
            self.calls, self.liveness, self._function = outer

    def shown(self, span: s.Span) -> s.Span:
        """The user's call, for a place in the library."""
        first = len(self.calls)
        while first and isinstance(call := self.calls[first - 1], s.Call | s.Construct) and call.function.system:
            first -= 1
        return self.calls[first].span if first < len(self.calls) else span

    def declare(self, key: s.Variable | s.Expr, type: s.Type, size: Poly, span: s.Span) -> Pointer:
        """A new, uninitialised object for a variable, or for the value of an expression."""
        variable = key if isinstance(key, s.Variable) else None
        name = variable.name if variable else "value"
        known = self._places.get((key, self.calls))
        if holds_array(type):
            if not is_fixed(size):
                raise Declined("unsupported-type", span, f"the length of {name} changes from one iteration to the next")
            unique = (
                known.root.name if known and isinstance(known.root, LocalArray) else self.store.trail.names.fresh(name)
            )
            place = Pointer(LocalArray(unique, size))
            self.store.trail.emit(Undefine(unique))
        else:
            place = known or Pointer(Object(name, type, variable, self.calls, outside=False))
            assert isinstance(place.root, Object)
            self.declared.append(place.root)
            self.store.undefine(place.root, span)
        self._places[key, self.calls] = place
        return place

    def place_of(self, variable: s.Variable, span: s.Span) -> Pointer:
        calls = self.calls if self.liveness.is_automatic(variable) else ()
        if (variable, calls) not in self._places:
            is_visible = not calls and self._is_visible(variable)
            if not (named := variable if is_visible else copy_of_table(variable, self._function)):
                raise Declined("hidden-variable", span, f"{variable.name} cannot be named where the loop starts")
            if holds_array(variable.type):
                place = Pointer(self.store.address_of(named, span))
            else:
                place = Pointer(Object(variable.name, variable.type, variable, (), outside=True))
            self._places[variable, calls] = place
        return self._places[variable, calls]

    @property
    def variables(self) -> list[s.Variable]:
        """All that were used."""
        return [key for key, _ in self._places if isinstance(key, s.Variable)]

    def _is_visible(self, variable: s.Variable) -> bool:
        """Whether the call that replaces the region can pass `variable`."""
        declared, start = variable.span, self._region
        if declared.path == start.path and declared.start > start.start and variable not in self._host.parameters:
            return False
        if not self._unit.can_name(variable, start, bool(self.calls)):
            return False
        if not self.calls:
            return True
        return variable.storage == "global" and variable.name not in _local_names(self._host)

    @property
    def may_have_room(self) -> bool:
        """Whether the function gives any vector room to grow into."""
        return not _callees(self._host).isdisjoint(("reserve", "clear"))

    def is_needed_after(self, statement: s.Stmt, owner: Object) -> bool:
        if not owner.variable or owner.calls != self.calls or (owner.outside and self.is_threaded):
            return True
        return self.liveness.after(statement, owner.variable)

    def is_needed_next_time(self, loop: s.Loop, owner: Object) -> bool:
        if not owner.variable or owner.calls != self.calls or (owner.outside and self.is_threaded):
            return True
        return self.liveness.between_iterations(loop, owner.variable)


@lru_cache(maxsize=16)
def _local_names(host: s.Definition) -> frozenset[str]:
    declared = (node.variable for node in host.nodes if isinstance(node, s.Declare))
    return frozenset(each.name for each in (*host.parameters, *declared))


@lru_cache(maxsize=16)
def _callees(host: s.Definition) -> frozenset[str]:
    return frozenset(node.function.name for node in host.nodes if isinstance(node, s.Call))
