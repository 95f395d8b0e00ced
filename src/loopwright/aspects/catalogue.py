"""Importing this fills the model with every join point, attribute and action."""

from loopwright.aspects import data, functions, library, points
from loopwright.aspects.dynamic import value
from loopwright.aspects.loops import members

__all__ = ["data", "functions", "library", "members", "points", "value"]
