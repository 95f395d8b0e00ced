"""Lets an elementwise kernel run where its result is one of its operands under another name.

for i: w[i] = a * x[i] + y[i]        with w == x, or w == y
"""

from __future__ import annotations

from dataclasses import replace

from loopwright.ir.tree import Assign
from loopwright.plan.gains import Gains
from loopwright.plan.guard import Guard
from loopwright.plan.nest import Nest


def allowing_in_place(guard: Guard, nest: Nest, gains: Gains) -> Guard:
    """One store that no other iteration touches comes after its own loads in any order. A routine promises less."""
    if len(nest.statements) > 1 or nest.dependences or any(each.switch == "library" for each in gains.steps):
        return guard
    (statement,) = nest.statements
    if not isinstance(statement.node, Assign) or statement.node.target.indirections or guard.inspector:
        return guard

    def is_same_element(first: int, second: int) -> bool:
        one, other = guard.footprints[first], guard.footprints[second]
        arrays = [each.array for each in (one, other) if each.array and not each.array.table]
        return len(arrays) == 2 and one.type == other.type and len({*one.places, *other.places}) == 1

    return replace(guard, may_coincide=frozenset(pair for pair in guard.apart if is_same_element(*pair)))
