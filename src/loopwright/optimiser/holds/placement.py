"""Chooses the holds: streams, the outermost loops that run kernels, and runs of statements that run several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

from loopwright.optimiser.account import place_of
from loopwright.optimiser.choices import Chooser
from loopwright.optimiser.findings import Translation
from loopwright.optimiser.holds.calls import Calls
from loopwright.optimiser.holds.statements import Statements, is_declaration
from loopwright.optimiser.holds.usage import Gap, Usage, total
from loopwright.optimiser.regions import is_loop
from loopwright.optimiser.replacements import Replacement
from loopwright.options import Options
from loopwright.source import Unit
from loopwright.source import syntax as s
from loopwright.source.edits import Wrap
from loopwright.targets import holding

STAYS = "its arrays stay on the device from one kernel to the next"
STAYS_ON_RANKS = "its arrays stay on the ranks from one kernel to the next"
STREAMS = "its frames are copied while the kernels run, and leave the device when they are done"


@dataclass
class Holds:
    usages: list[Usage] = field(default_factory=list)
    """Of each hold's text, with the hold itself among the wraps."""
    steps: dict[s.Span, tuple[str, ...]] = field(default_factory=dict)
    """For each loop on the host that runs kernels."""


def with_holds(
    plain: Translation, unit: Unit, replacements: Sequence[Replacement], options: Options
) -> tuple[Translation, list[Wrap]]:
    """Its findings then say where the data stays. Without any of these wraps the program is still right."""
    holds = Holds()
    untouched = frozenset(each.span for each in plain.findings if not each.choices.optimize)
    try:
        calls, chooser = Calls(unit, replacements), Chooser(unit, options)
        # A hold in a template would also be one for instantiations that nobody has looked at.
        for function in (each for each in calls.launching if not each.instantiation):
            statements = calls.statements(function)
            search = Search(calls, statements, chooser, untouched, holds)
            search.visit(statements.scene.definition.body, is_held=False)
        wraps = calls.wraps_for(holds.usages)
    except Exception as error:
        if options.strict:
            raise
        reason = f"internal error: {type(error).__name__}: {error}"
        return replace(
            plain, warnings=(*plain.warnings, f"{plain.path.name} keeps no data on the device: {reason}")
        ), []
    steps = holds.steps
    if options.target == "mpi":
        steps = {span: tuple(STAYS_ON_RANKS if it == STAYS else it for it in own) for span, own in steps.items()}
    findings = (replace(each, steps=each.steps + steps.get(each.span, ())) for each in plain.findings)
    return replace(plain, findings=tuple(findings)), wraps


@dataclass(frozen=True)
class Search:
    calls: Calls
    statements: Statements
    chooser: Chooser
    untouched: frozenset[s.Span]
    """The loops that the user has turned off."""
    holds: Holds

    def visit(self, statement: s.Stmt, is_held: bool) -> None:
        if self._is_closed(statement) or not self._launches(statement):
            return
        is_held &= statement not in self.statements.paused
        if is_loop(statement):
            usage = self.statements.of(statement)
            streams = self._is_worthwhile(usage) and self._stream(statement, usage)
            is_held = is_held or streams or (self._is_worthwhile(usage) and self._hold([statement], usage))
            self.holds.steps[statement.span] = _steps(usage, is_held and not usage.drops_copies) + (STREAMS,) * streams
        children = [each for each in s.children(statement) if isinstance(each, s.Stmt)]
        in_runs: set[s.Stmt] = set()
        if not is_held and isinstance(statement, s.Block) and statement.scoped:
            for group in self._groups(children):
                runs = (run for run in self._runs(group) if self._hold(run, total(map(self.statements.of, run))))
                in_runs.update(next(runs, ()))
        for each in children:
            self.visit(each, is_held or each in in_runs)

    def _is_closed(self, statement: s.Stmt) -> bool:
        is_region = bool(self.statements.scene.regions_around(statement.span))
        return is_region or statement in self.statements.threaded or statement.span in self.untouched

    def _launches(self, statement: s.Stmt) -> bool:
        span = statement.span
        return any(span.start <= each.span.start < span.end for each in self.statements.scene.regions) or any(
            isinstance(each, s.Call) and each.function in self.calls.launching for each in s.walk(statement)
        )

    @staticmethod
    def _is_worthwhile(usage: Usage) -> bool:
        return bool(usage.kernels) and not usage.gaps and not usage.drops_copies

    def _groups(self, block: Sequence[s.Stmt]) -> Iterator[Sequence[s.Stmt]]:
        """Neighbours among which nothing has to drop the copies."""

        def can_join(statement: s.Stmt) -> bool:
            usage = self.statements.of(statement)
            return not (usage.gaps or usage.drops_copies or statement.span in self.untouched)

        return (list(group) for joins, group in groupby(block, can_join) if joins)

    def _runs(self, group: Sequence[s.Stmt]) -> Iterator[Sequence[s.Stmt]]:
        """What a hold might cover, the best first. A block that is made and freed inside one need not come back."""
        ends = [n for n, each in enumerate(group) if self.statements.of(each).kernels]
        if not ends:
            return
        after = takewhile(lambda n: self._only_frees(group[n]), range(ends[-1] + 1, len(group)))
        frees = [n for n in after if _library_calls(group[n])]
        allocations = [n for n in range(ends[-1]) if _library_calls(group[n]) & {"malloc", "calloc"}]
        if allocations and frees:
            yield group[min(allocations[0], ends[0]) : frees[-1] + 1]
        if len(ends) > 1:
            yield group[ends[0] : ends[-1] + 1]

    def _only_frees(self, statement: s.Stmt) -> bool:
        """Or does nothing that could tell when the kernels end, as reading a clock does."""
        usage, called = self.statements.of(statement), _library_calls(statement)
        return not (usage.pauses or usage.callees) and (called == {"free"} or not (called or usage.touches))

    def _stream(self, loop: s.Loop, usage: Usage) -> bool:
        scene = self.statements.scene
        if not self.chooser.is_stream(scene.function, loop):
            return False
        whole, body = scene.room(loop), scene.room(loop.body)
        if whole and body:
            self.holds.usages.append(usage + Usage((holding.streamed(*whole), holding.frame(*body))))
        return bool(whole and body)

    def _hold(self, run: Sequence[s.Stmt], usage: Usage) -> bool:
        wraps = self._around(run[0], run[-1], declares=any(map(is_declaration, run)))
        if wraps:
            self.holds.usages.append(usage + Usage(wraps))
        return bool(wraps)

    def _around(self, first: s.Stmt, last: s.Stmt, declares: bool) -> tuple[Wrap, ...]:
        scene = self.statements.scene
        room, block = scene.room(first, last), scene.parents[first]
        if not (room and declares):
            return (holding.held(*room),) if room else ()
        assert isinstance(block, s.Block)
        # A jump from the run into the rest would miss the end of the hold.
        if not scene.unit.wrapping.has_braces(block.span) or scene.is_entered(replace(block.span, start=last.span.end)):
            return ()
        scope = scene.room(first, block.statements[-1])
        return holding.held_in_part(*scope, last.span, is_declaration(last)) if scope else ()


def _library_calls(statement: s.Stmt) -> set[str]:
    return {each.function.name for each in s.walk(statement) if isinstance(each, s.Call) and each.function.system}


def _steps(usage: Usage, stays: bool) -> tuple[str, ...]:
    dropping = (each.cause for each in usage.pauses if each.is_certain and each.writes)
    if not stays:
        cause = next(iter(usage.gaps), None) or next(dropping, None) or next((it.cause for it in usage.pauses), None)
        why = f"of {_told(cause)}" if cause else "no text can be put around it"
        return (f"its arrays are copied in every iteration, because {why}",)
    if certain := next((each for each in usage.pauses if each.is_certain), None):
        return STAYS, f"what the kernels write comes back in every iteration, for {_told(certain.cause)}"
    return (STAYS, *(f"they are copied for {_told(each.cause)}" for each in usage.pauses[:1]))


def _told(cause: Gap) -> str:
    return f"{place_of(cause.span)} ({cause.reason})"
