"""The counters that are set to a constant just before a region, as `i = 0; while (i < n)` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from loopwright.lift.liveness import mentions
from loopwright.source import syntax as s


def constants_before(host: s.Definition, region: Sequence[s.Stmt]) -> dict[s.Variable, s.Constant]:
    """Only variables that the region itself changes. They hold these values unless something else can reach them."""
    siblings, position = _positions(host).get(region[0], ((), 0))
    changed = {
        node.target.variable
        for statement in region
        for node in s.walk(statement)
        if isinstance(node, s.Assign | s.Step) and isinstance(node.target, s.Name)
    }
    found: dict[s.Variable, s.Constant] = {}
    for statement in _backwards(siblings[:position]):
        match statement:
            case s.Declare(variable=variable, value=s.Constant() as value):
                is_set = variable.storage == "automatic"
            case s.Evaluate(expr=s.Assign(op=None, target=s.Name(variable=variable), value=s.Constant() as value)):
                is_set = True
            case s.Declare() if not any(isinstance(node, s.Unsupported) for node in s.walk(statement)):
                changed -= mentions(statement)
                continue
            case _:
                break
        if is_set and variable in changed and variable.type.kind == "int" and not variable.type.volatile:
            found.setdefault(variable, value)
    return found


@lru_cache(maxsize=16)
def _positions(host: s.Definition) -> dict[s.Stmt, tuple[Sequence[s.Stmt], int]]:
    """For each statement in braces, all of those and its place among them."""
    blocks = (node.statements for node in reversed(host.nodes) if isinstance(node, s.Block))
    return {statement: (block, n) for block in blocks for n, statement in enumerate(block)}


def _backwards(statements: Sequence[s.Stmt]) -> Iterator[s.Stmt]:
    for statement in reversed(statements):
        is_group = isinstance(statement, s.Block) and not statement.scoped
        yield from _backwards(statement.statements) if isinstance(statement, s.Block) and is_group else (statement,)
