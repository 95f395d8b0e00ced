"""The attribute that only the running program knows."""

from loopwright.aspects.model import attribute_of
from loopwright.aspects.points.declarations import Variable
from loopwright.aspects.points.expressions import Expression
from loopwright.aspects.points.written import Written


@attribute_of(Expression, Variable, dynamic=True)
def value(point: Written) -> object:
    """What it holds, or for a call what it returned. Only `apply dynamic` can read it, or set it with `def`."""
    raise point.refusal("`value` is known only while the program runs, so it needs `apply dynamic` in LARA")
