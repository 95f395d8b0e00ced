"""A `for` whose header sets a counter, compares it with a bound, and steps it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from loopwright.aspects.loops.draft import Draft, Splice, Stretch, patched
from loopwright.aspects.loops.site import Site, name_of, raw
from loopwright.ir.refusal import Declined
from loopwright.lift.literal import assigned_in
from loopwright.lift.liveness import mentions
from loopwright.lift.values import number_type
from loopwright.source import syntax as s
from loopwright.source.tokens import Token

LONGEST_STEP = 1 << 20
"""With a longer one, a loop could get to the end of a `long` within a lifetime."""
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
_FORM = "write it as `for (i = first; i < bound; i += step)`"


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
        return Declined("uncounted", loop.span, f"the loop on line {loop.span.line} {what}", _FORM)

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
        case s.Binary(op=op, left=left, right=bound) if op in _MIRRORED and _is(left, counter):
            pass
        case s.Binary(op=op, left=bound, right=right) if op in _MIRRORED and _is(right, counter):
            op = _MIRRORED[op]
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


@dataclass(frozen=True)
class Clauses:
    """The text of a `for`, from its keyword to its closing parenthesis."""

    whole: Stretch
    start: list[Token]
    test: list[Token]
    step: list[Token]


def clauses_of(site: Site, loop: s.Loop) -> Clauses:
    found = site.tokens(loop.span.start, loop.body.span.start)
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in found[1:] if [each.text for each in found[:2]] == [b"for", b"("] else ():
        depth += token.nesting
        if token.is_directive:
            break
        if not depth:
            if len(parts) != 3:
                break
            return Clauses(Stretch(loop.span.start, token.end), parts[0][1:], parts[1], parts[2])
        if depth == 1 and token.text == b";":
            parts.append([])
        else:
            parts[-1].append(token)
    raise Declined("not-rewritable", loop.span, "its header is not a `for` with three clauses written out", _FORM)


class Header:
    """The text of a counted loop's header."""

    def __init__(self, site: Site, of: Counted) -> None:
        self.site, self.of, self.clauses = site, of, clauses_of(site, of.loop)
        start, test, name = self.clauses.start, self.clauses.test, raw(of.name)
        equals = next((n for n, token in enumerate(start) if token.text == b"="), 0)
        size = len(of.relation)
        written = b"".join(token.text for token in test[: size + 1]), b"".join(it.text for it in test[-size - 1 :])
        if written[0] == name + raw(of.relation):
            bound = test[size + 1 :]
        else:
            bound = test[: -size - 1] if written[1] == raw(_MIRRORED[of.relation]) + name else []
        if not (equals and start[equals - 1].text == name and bound and start[equals + 1].text != b"{"):
            raise Declined("not-rewritable", of.loop.span, "a macro or parentheses hide the parts of its header", _FORM)
        self._first = start[equals + 1 :]
        self.bound = self._operand(bound, of.bound)
        self.first = self._operand(self._first, of.first)
        self.type = self.text(start[: equals - 1])
        """Empty unless the header declares the counter."""
        value = constant(of.first)
        is_literal = self.first == str(value) or (self.first == f"({value})" and of.counter.type.spelling == "int")
        if not is_literal and (value is not None or isinstance(of.first, s.Convert)):
            self.first = f"({of.counter.type.spelling}){self.first}"

    def text(self, tokens: list[Token]) -> str:
        return self.site.text[tokens[0].start : tokens[-1].end] if tokens else ""

    def _operand(self, tokens: list[Token], expr: s.Expr) -> str:
        """With parentheses, unless it surely needs none."""
        text = self.text(tokens)
        while isinstance(expr, s.Convert):
            expr = expr.operand
        depths = [sum(each.nesting for each in tokens[: n + 1]) for n in range(len(tokens))]
        is_enclosed = tokens[0].text == b"(" and all(depths[:-1])
        is_tight = isinstance(expr, s.Name | s.Member | s.Deref) or re.fullmatch(r"\d\w*", text)
        is_call = isinstance(expr, s.Call) and text.endswith(f"{expr.function.name}()")
        return text if is_enclosed or is_tight or is_call else f"({text})"

    def rewritten(self, first: str | None = None, test: str | None = None, step: str | None = None) -> Draft:
        parts = (self._first, first), (self.clauses.test, test), (self.clauses.step, step)
        return patched(self.clauses.whole, (Splice(old[0].start, old[-1].end, new) for old, new in parts if new))

    def stepping(self, length: int | str) -> str:
        return f"{self.of.name} {'+-'[self.of.direction < 0]}= {length}"

    def moved(self, value: str, by: int | str) -> str:
        """`value`, further along the loop's way."""
        return f"{value} {'+-'[self.of.direction < 0]} {by}" if by else value

    @property
    def distance(self) -> str:
        """From the first value to the bound, in a type that holds it if the loop runs."""
        far, near = (self.bound, self.first) if self.of.direction > 0 else (self.first, self.bound)
        if near == "0":
            return far
        return f"({'' if is_size(self.of.bound.type) else '(long)'}{far} - {near})"

    def trips_over(self, group: int, distance: str = "") -> str:
        """How many whole groups of iterations there are, if the loop runs."""
        assert self.of.step
        extra, divisor = self.of.step - self.of.is_strict, self.of.step * group
        distance = distance or self.distance
        length = f"({distance} + {extra}L)" if extra else distance
        return f"{length} / {divisor}" if divisor > 1 else length

    @property
    def written_trips(self) -> int | None:
        """Only where no macro could make them others."""
        return self.of.trips if self.first.isdigit() and self.bound.isdigit() else None

    @property
    def runs(self) -> str:
        return f"{self.first} {self.of.order} {self.bound}"
