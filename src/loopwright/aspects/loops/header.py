"""The text of a `for`'s header, in its parts."""

from __future__ import annotations

import re
from dataclasses import dataclass

from loopwright.aspects.loops.counted import FORM, MIRRORED, Counted, constant, is_size
from loopwright.aspects.loops.draft import Draft, Splice, Stretch, patched
from loopwright.aspects.loops.site import Site, raw
from loopwright.ir.refusal import Declined
from loopwright.source import syntax as s
from loopwright.source.tokens import Token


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
    raise Declined("not-rewritable", loop.span, "its header is not a `for` with three clauses written out", FORM)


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
            bound = test[: -size - 1] if written[1] == raw(MIRRORED[of.relation]) + name else []
        if not (equals and start[equals - 1].text == name and bound and start[equals + 1].text != b"{"):
            raise Declined("not-rewritable", of.loop.span, "a macro or parentheses hide the parts of its header", FORM)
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
