"""The units that a schedule orders, and the memory that each one uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from loopwright.ir.build import negation
from loopwright.ir.context import EVERYWHERE, Context, placed
from loopwright.ir.expr import Access, Expr, Op, Symbol
from loopwright.ir.memo import cached_property
from loopwright.ir.reduction import Reducer, reducer_of
from loopwright.ir.tree import Assign, Block, Loop, Node, Repeat, assignments
from loopwright.source.syntax import Span


@dataclass(frozen=True)
class Use:
    access: Access
    context: Context
    writes: bool = False
    reducer: Reducer | None = None
    """Set on the read and on the write of an accumulation."""


@dataclass(frozen=True, eq=False)
class Statement:
    """An assignment, or a whole loop or branch that depends on data, inside affine loops and branches."""

    number: int
    node: Node
    context: Context
    origin: Span | None = None
    """The outermost loop that it came from."""

    @property
    def counters(self) -> tuple[Symbol, ...]:
        return self.context.counters

    @property
    def place(self) -> str | None:
        """Its line, for people. That of an inlined statement may be in another file."""
        span = next((each.span for each in assignments((self.node,)) if each.span), None)
        if span is None:
            return None
        is_elsewhere = self.origin is not None and span.path != self.origin.path
        return f"line {span.line} of {span.path.name}" if is_elsewhere else f"line {span.line}"

    @cached_property
    def uses(self) -> tuple[Use, ...]:
        return tuple(dict.fromkeys(uses((self.node,), self.context)))

    def __repr__(self) -> str:
        return f"S{self.number}"


def statements(block: Block, context: Context = EVERYWHERE) -> list[Statement]:
    return [Statement(number, *each) for number, each in enumerate(_units(block, context, None))]


def _units(block: Block, context: Context, outermost: Span | None) -> Iterator[tuple[Node, Context, Span | None]]:
    for node in block:
        origin = outermost or (node.span if isinstance(node, Loop | Repeat) else None)
        if context.admits(node):
            for inner, inner_context in context.inside(node):
                yield from _units(inner, inner_context, origin)
        else:
            yield node, context, origin


def uses(block: Block, context: Context = EVERYWHERE) -> Iterator[Use]:
    for node, where in placed(block, context):
        found = [use for expr in node.expressions for use in _reads(expr, where)]
        if isinstance(node, Assign):
            found.append(Use(node.target, where, writes=True))
            if reducer := reducer_of(node):
                found = [replace(use, reducer=reducer) if use.access == node.target else use for use in found]
        yield from found


def _reads(expr: Expr, context: Context) -> Iterator[Use]:
    if not expr.reads:
        return
    conditions: list[Expr | None] = [None] * len(expr.operands)
    match expr:
        case Op("select", (test, _, _)):
            conditions = [None, test, negation(test)]
        case Op("&&" | "||" as op, (test, _)):
            conditions = [None, test if op == "&&" else negation(test)]
        case Access():
            yield Use(expr, context)
    for operand, condition in zip(expr.operands, conditions, strict=True):
        yield from _reads(operand, context if condition is None else context.where(condition))


def unconditional_reads(expr: Expr) -> Iterator[Access]:
    """Those that happen whenever `expr` is evaluated."""
    if isinstance(expr, Access):
        yield expr
    is_lazy = isinstance(expr, Op) and expr.op in ("select", "&&", "||")
    for operand in expr.operands[: 1 if is_lazy else None]:
        yield from unconditional_reads(operand)
