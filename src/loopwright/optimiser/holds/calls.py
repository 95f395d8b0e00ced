"""What a call to one of the user's functions does with memory, once that function announces its own uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from loopwright.optimiser.holds import library
from loopwright.optimiser.holds.scene import Scene
from loopwright.optimiser.holds.statements import Statements
from loopwright.optimiser.holds.usage import Usage, unannounced, under_pause
from loopwright.optimiser.replacements import Replacement
from loopwright.source import Unit
from loopwright.source import syntax as s
from loopwright.source.edits import Wrap
from loopwright.source.span_index import SpanIndex
from loopwright.targets import holding


class Calls:
    def __init__(self, unit: Unit, replacements: Sequence[Replacement]) -> None:
        self._unit = unit
        self._definitions: dict[s.Function, s.Definition] = {}
        self._callees: dict[s.Function, list[s.Function]] = {}
        self._callees_first = self._reached(unit.functions)
        owners = SpanIndex((each.span, each) for each in self._definitions)
        self._regions: dict[s.Function, list[Replacement]] = {}
        for region in replacements:
            for function in owners.around(region.span):
                self._regions.setdefault(function, []).append(region)
        self.launching = self._with_callers(self._regions)
        """The functions that may run a kernel."""
        movers = (each for each in self._callees_first if any(map(library.is_move, self._callees[each])))
        self._sending = self._with_callers([*self._regions, *movers])
        self._statements: dict[s.Function, Statements] = {}
        self._summaries: dict[s.Function, Usage] = {}
        needed = set(self._reached(self.launching))
        for function in (each for each in self._callees_first if each in needed):
            self._summaries[function] = self._summary(function)

    def statements(self, function: s.Function) -> Statements:
        if function not in self._statements:
            regions, sends = self._regions.get(function, ()), function in self._sending
            scene = Scene(self._unit, function, self._definitions[function], regions, sends)
            self._statements[function] = Statements(scene, self._of_call)
        return self._statements[function]

    def wraps_for(self, usages: Sequence[Usage]) -> list[Wrap]:
        """Theirs, and those of all that they call."""
        pending, seen = list(usages), set()
        for usage in pending:  # grows on the way
            new = [each for each in dict.fromkeys(usage.callees) if each not in seen]
            seen.update(new)
            pending += (self._summaries[each] for each in new)
        return list(dict.fromkeys(wrap for usage in pending for wrap in usage.wraps))

    def _of_call(self, call: s.Call) -> Usage:
        function = call.function
        if function not in self._definitions or not function.inlinable:
            return unannounced(call.span, f"{function.name} may use any memory")
        if self._unit.replaceable(function):
            return unannounced(call.span, f"the loader may replace {function.name}")
        kernels = frozenset([call.span] * (function in self.launching))
        summary = self._summaries.get(function)
        if summary is None and self._can_announce(function):  # it is recursive
            return Usage(
                callees=(function,), kernels=kernels, sends=function in self._sending, touches=True, writes=True
            )
        if summary is None or summary.gaps:
            reason = f"{function.name} uses memory, and its text cannot be changed"
            return unannounced(call.span, reason, summary is None or summary.writes)
        return replace(summary, wraps=(), callees=(function,), kernels=kernels if summary.kernels else frozenset())

    def _summary(self, function: s.Function) -> Usage:
        statements = self.statements(function)
        scene, body = statements.scene, self._definitions[function].body
        usage = statements.inside(body)
        for each in filter(scene.is_variable_exposed, scene.definition.parameters):
            if self._unit.can_name(each, body.span, False):
                usage += Usage((holding.parameter(body.span, each.spelling),), touches=True, writes=True)
            else:
                usage += unannounced(each.span, f"a kernel may use {each.name}")
        if not usage.touches and not self._has_hidden_lengths(scene):
            return usage
        if not self._can_announce(function):
            return unannounced(function.span, "its text cannot be changed", usage.writes)
        if usage.gaps:
            usage = under_pause(usage, holding.paused_inside(body.span, usage.writes))
        head = self._unit.wrapping.has_twins(function) and self._unit.wrapping.head(function)
        return usage + Usage((holding.inlined(head),)) if head else usage

    def _can_announce(self, function: s.Function) -> bool:
        """The linker may choose another object's copy of an inline function, unless every call to it is inlined."""
        scene, wrapping = self.statements(function).scene, self._unit.wrapping
        if not scene.is_open or self._has_hidden_lengths(scene):
            return False
        if not wrapping.has_twins(function):
            return True
        return bool(wrapping.head(function)) and function not in self._reached(self._callees[function])

    @staticmethod
    def _has_hidden_lengths(scene: Scene) -> bool:
        """Those of parameters are read before any text of the body runs."""
        return any(scene.is_variable_length(each.type) for each in scene.definition.parameters)

    def _reached(self, roots: Iterable[s.Function]) -> list[s.Function]:
        """The visible ones among these and all that they call. Each comes after its callees, but for recursion."""
        found: list[s.Function] = []
        seen: set[s.Function] = set()
        path: list[tuple[s.Function | None, Iterator[s.Function]]] = [(None, iter(roots))]
        while path:
            caller, callees = path[-1]
            if (callee := next(callees, None)) is None:
                found += [caller] if caller else []
                path.pop()
            elif callee not in seen and self._is_visible(callee):
                seen.add(callee)
                path.append((callee, iter(self._callees[callee])))
        return found

    def _is_visible(self, function: s.Function) -> bool:
        if function not in self._callees:
            is_own = self._unit.wrapping.is_own(function)
            definition = function.definition() if is_own and not self._unit.doubt(function) else None
            calls = (each for each in (definition.nodes if definition else ()) if isinstance(each, s.Call))
            self._callees[function] = list(dict.fromkeys(it.function for it in calls if it.function.inlinable))
            if definition:
                self._definitions[function] = definition
        return function in self._definitions

    def _with_callers(self, functions: Iterable[s.Function]) -> dict[s.Function, None]:
        callers: dict[s.Function, list[s.Function]] = {}
        for caller in self._callees_first:
            for callee in self._callees[caller]:
                callers.setdefault(callee, []).append(caller)
        found = dict.fromkeys(functions)
        pending = list(found)
        while pending:
            new = [each for each in callers.get(pending.pop(), ()) if each not in found]
            found |= dict.fromkeys(new)
            pending += new
        return found
