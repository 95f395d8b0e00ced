"""A `for` whose header sets a counter, compares it with a bound, and steps it."""

from __future__ import annotations

from dataclasses import dataclass

from loopwright.aspects.loops.site import Site, name_of
from loopwright.ir.refusal import Declined
from loopwright.lift.literal import assigned_in
from loopwright.lift.liveness import mentions
from loopwright.lift.values import number_type
from loopwright.source import syntax as s

LONGEST_STEP = 1 << 20
"""With a longer one, a loop could get to the end of a `long` within a lifetime."""
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
FORM = "write it as `for (i = first; i < bound; i += step)`"


@dataclass(frozen=True)
class Counted:
    loop: s.Loop
    counter: s.Variable
    first: s.Expr
    relation: str
    """With the counter on the left."""
    bound: s.Expr
    """In the type of the comparison."""
    direction: int
    stride: s.Expr | None
    """None for `++` and `--`."""

    @property
    def name(self) -> str:
        return name_of(self.counter)

    @property
    def step(self) -> int | None:
        """Its length, if that is a constant."""
        return 1 if self.stride is None else abs(value) if (value := constant(self.stride)) else None

    @property
    def is_strict(self) -> bool:
        return self.relation in ("<", ">", "!=")

    @property
    def order(self) -> str:
        """The relation, with `!=` as what it comes to."""
        return "<>"[self.direction < 0] + ("" if self.is_strict else "=")

    @property
    def parts(self) -> list[s.Expr]:
        return [self.first, self.bound, *([self.stride] if self.stride else [])]

    @property
    def inputs(self) -> frozenset[s.Variable]:
        return frozenset().union(*map(mentions, self.parts))

    @property
    def may_trap(self) -> bool:
        """Whether evaluating the header where the original would not could do harm."""
        return not all(_is_harmless(node) for part in self.parts for node in s.walk(part))

    @property
    def is_wide(self) -> bool:
        """Whether its values may be so large that a `long` has no room to spare."""
        if self.counter.type.size != 8:
            return False
        first = constant(self.first)
        return first is None or abs(first) > 1 << 40 or (self.direction < 0 and not self.bound.type.signed)

    @property
    def trips(self) -> int | None:
        first, bound = constant(self.first), constant(self.bound)
        if first is None or bound is None or not self.step or not self.is_exact:
            return None
        return len(range(first, bound + self.direction * (not self.is_strict), self.direction * self.step))

    def value_in(self, trip: int) -> int:
        """For a loop whose trips are a constant."""
        return (constant(self.first) or 0) + self.direction * (self.step or 0) * trip

    @property
    def is_exact(self) -> bool:
        """Whether the types alone show that the counter never wraps around, and compares as the true integers do."""
        own, compared = (number_type(each, self.loop.span) for each in (self.counter.type, self.bound.type))
        first, bound, step = constant(self.first), constant(self.bound), self.step
        if not step:
            return False
        if self.relation == "!=" and (first is None or bound is None or (bound - first) * self.direction < 0):
            return False
        if not compared.holds(own) and (self.direction < 0 or first is None or first < 0):
            return False
        if own.signed and own.size >= 4:
            return True
        inner = plain(self.bound).type
        ends = number_type(inner, self.loop.span).limits if inner.kind == "int" else compared.limits
        ends = (bound, bound) if bound is not None else ends if compared.limits[0] <= ends[0] else compared.limits
        beyond = ends[self.direction > 0] + self.direction * (step - self.is_strict)
        return own.limits[0] <= beyond <= own.limits[1] or (own.size == 8 and not self.is_wide and self.direction > 0)


def is_size(type: s.Type) -> bool:
    """Whether it has values that a `long` has not."""
    return type.size == 8 and not type.signed


def plain(expr: s.Expr) -> s.Expr:
    """Without the conversions that only widen an integer."""
    while isinstance(expr, s.Convert) and expr.type.kind == expr.operand.type.kind == "int":
        if (expr.type.size or 0) < (expr.operand.type.size or 0):
            break
        expr = expr.operand
    return expr


def constant(expr: s.Expr) -> int | None:
    match expr:
        case s.Constant(value=int(value)):
            return value
        case s.Convert(operand=inner) if expr.type.kind == "int" and (known := constant(inner)) is not None:
            return number_type(expr.type, expr.span).wrapped(known)
    return None


def _is_harmless(node: s.Expr | s.Stmt) -> bool:
    if isinstance(node, s.Binary) and node.op in ("/", "%"):
        return (constant(node.right) or 0) > 0
    return isinstance(node, s.Constant | s.Name | s.Convert | s.Unary | s.Binary | s.Conditional | s.Member)


def counted(loop: s.Loop) -> Counted:
    """Raises `Declined` for any other loop. Whether the bound stays the same is for `is_steady` or an analysis."""

    def refusal(what: str) -> Declined:
        return Declined("uncounted", loop.span, f"the loop on line {loop.span.line} {what}", FORM)

    match loop.start:
        case s.Declare(variable=counter, value=s.Expr() as first):
            pass
        case s.Evaluate(expr=s.Assign(op=None, target=s.Name(variable=counter), value=first)):
            pass
        case _:
            raise refusal("does not start by setting one counter")
    if counter.type.kind != "int" or counter.type.volatile or counter.type.size not in (1, 2, 4, 8):
        raise refusal("has no plain integer for a counter")
    match loop.test:
        case s.Binary(op=op, left=left, right=bound) if op in MIRRORED and _is(left, counter):
            pass
        case s.Binary(op=op, left=bound, right=right) if op in MIRRORED and _is(right, counter):
            op = MIRRORED[op]
        case _:
            raise refusal(f"does not just compare {counter.name} with a bound")
    if (stepping := _stepping(loop.step, counter)) is None:
        raise refusal(f"does not just add a step to {counter.name}")
    found = Counted(loop, counter, first, op, bound, *stepping)
    if found.order.rstrip("=") not in (op[0] if op != "!=" else "<>" * (found.step == 1)) or bound.type.kind != "int":
        raise refusal(f"does not step {counter.name} towards an integer bound")
    if counter in found.inputs or counter in assigned_in(loop.body):
        raise refusal(f"changes or uses {counter.name} other than by its step")
    if changing := sorted(each.name for each in found.inputs & assigned_in(loop)):
        raise refusal(f"changes {changing[0]}, which its header uses")
    if any(isinstance(node, s.Assign | s.Step) for part in found.parts for node in s.walk(part)):
        raise refusal("has a side effect in its bounds")
    return found


def _is(expr: s.Expr, variable: s.Variable) -> bool:
    inner = plain(expr)
    return isinstance(inner, s.Name) and inner.variable is variable


def _stepping(step: s.Expr | None, counter: s.Variable) -> tuple[int, s.Expr | None] | None:
    match step:
        case s.Step(target=target, by=by) if _is(target, counter):
            return by, None
        case s.Assign(op="+" | "-" as op, target=target, value=size) if _is(target, counter):
            pass
        case s.Assign(op=None, target=target, value=s.Binary(op="+" | "-" as op, left=left, right=size)) if _is(
            target, counter
        ) and _is(left, counter):
            pass
        case _:
            return None
    if size.type.kind != "int" or (value := constant(size)) == 0 or abs(value or 0) > LONGEST_STEP:
        return None
    return (1 if op == "+" else -1) * (-1 if value and value < 0 else 1), size


def is_steady(site: Site, header: Counted) -> bool:
    """Whether the text alone shows that only the step changes the counter, and that nothing changes the bounds."""
    nodes = [node for part in header.parts for node in s.walk(part)]
    is_plain = all(_is_harmless(node) or isinstance(node, s.Binary) for node in nodes)
    variables = [header.counter, *header.inputs]
    return is_plain and not any(site.liveness.escapes(each) or each.type.volatile for each in variables)


def is_plainly_counted(site: Site, header: Counted) -> bool:
    return header.is_exact and is_steady(site, header) and not site.unit.signed_wraps
