"""The limits that the text alone shows, so that what is past them is declined before any analysis."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from loopwright.ir.refusal import Declined
from loopwright.lift.loops import DEEPEST_NEST, too_deep
from loopwright.optimiser.findings import Finding
from loopwright.options import Options, Rule
from loopwright.source import Unit
from loopwright.source import syntax as s
from loopwright.source.span_index import SpanIndex
from loopwright.source.unit import Nest

MOST_WRITTEN = 500
"""Statements in a region. Far more than a kernel may have, since temporaries and unrolled copies go away."""
MOST_NESTS = 500
"""In a file. Each costs as much as gcc spends on some hundreds of lines."""


class Limits:
    """For one file."""

    def __init__(self, unit: Unit, options: Options) -> None:
        self._unit, self._options = unit, options
        self._nests = {function: unit.nests(function) for function in unit.functions}
        self._surplus = self._least_promising()
        self._index = SpanIndex((span, span) for span in self._surplus)

    def _least_promising(self) -> Collection[s.Span]:
        """Ties go to the earlier nest."""
        if len({nest.span for nests in self._nests.values() for nest in nests}) <= MOST_NESTS:
            return ()
        promises: dict[s.Span, tuple[bool, bool, int]] = {}
        for function, nests in self._nests.items():
            is_wanted = any(rule.changes.get("optimize", True) for rule in self._rules_on(function))
            for nest in nests:
                promise = is_wanted, bool(nest.depth) and nest.is_floating(), nest.depth
                promises[nest.span] = max(promise, promises.get(nest.span, promise))
        return frozenset(sorted(promises, key=promises.__getitem__, reverse=True)[MOST_NESTS:])

    def _rules_on(self, function: s.Function) -> list[Rule]:
        named = (rule for rule in self._options.rules if rule.function and fnmatchcase(function.name, rule.function))
        return [rule for rule in named if rule.covers(function.span.path)]

    def excludes(self, function: s.Function) -> bool:
        """Whether all its nests are surplus, and the user has said nothing of it that would have to be checked."""
        nests = self._nests[function]
        if not nests or any(nest.span not in self._surplus for nest in nests):
            return False
        by_place = any(rule.line or rule.loop for rule in self._options.rules if rule.covers(function.span.path))
        return not (by_place or self._rules_on(function) or self._unit.instructions(function))

    def findings_of(self, excluded: s.Function) -> list[Finding]:
        return [_unseen(nest, excluded) for nest in self._nests[excluded]]

    def check(self, function: s.Function, statements: Sequence[s.Stmt]) -> None:
        """Raises `Declined`. The loops inside a nest get the same refusal, which is therefore told once."""
        definition = function.definition()
        assert definition
        for statement in statements:
            for nest in self._index.around(statement.span):
                if statement.span.start < nest.end:
                    raise _surplus(nest)
            if culprit := _too_deep(definition).get(statement):
                raise too_deep(culprit)
        if sum(map(_written, statements)) > MOST_WRITTEN:
            raise Declined("too-large", None, f"the loops hold more than {MOST_WRITTEN} statements as they are written")


def _surplus(nest: s.Span) -> Declined:
    reason = f"only the {MOST_NESTS} most promising nests of a file are analysed"
    return Declined("too-large", nest, reason, "name its function in a rule of loopwright.toml, or split the file")


def _unseen(nest: Nest, function: s.Function) -> Finding:
    why = _surplus(nest.span)
    return Finding(
        nest.span, function.name, "declined", code=why.code, reason=why.reason, hint=why.hint, number=nest.number
    )


def _written(root: s.Stmt) -> int:
    """Statements that compute something; counting stops past the limit."""
    count, pending = 0, [root]
    while pending and count <= MOST_WRITTEN:
        node = pending.pop()
        count += isinstance(node, s.Evaluate) or (isinstance(node, s.Declare) and node.value is not None)
        parts = [node.body] if isinstance(node, s.Loop) else s.children(node)
        pending += [part for part in parts if isinstance(part, s.Stmt)]
    return count


@lru_cache(maxsize=4)
def _too_deep(definition: s.Definition) -> dict[s.Stmt, s.Span]:
    """Each loop of a chain that is too long, with the first loop that is past the limit."""
    found: dict[s.Stmt, s.Span] = {}
    pending: list[tuple[s.Stmt, tuple[s.Loop, ...]]] = [(definition.body, ())]
    while pending:
        node, chain = pending.pop()
        if isinstance(node, s.Loop):
            chain = (*chain, node)
            for loop in chain if len(chain) > DEEPEST_NEST else ():
                found.setdefault(loop, chain[DEEPEST_NEST].span)
        pending += [(part, chain) for part in reversed(s.children(node)) if isinstance(part, s.Stmt)]
    return found
