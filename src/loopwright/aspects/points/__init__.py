"""The join points, with their attributes and their plain actions. Importing this fills `model`."""

from loopwright.aspects.points import decomposing, factories, renaming, retyping, selects, surroundings
from loopwright.aspects.points.base import JoinPoint
from loopwright.aspects.points.root import Root, root_of

__all__ = [
    "JoinPoint",
    "Root",
    "decomposing",
    "factories",
    "renaming",
    "retyping",
    "root_of",
    "selects",
    "surroundings",
]
