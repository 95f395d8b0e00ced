"""The actions on variables and their types. `actions` declares them, and each other file makes one kind of change."""

from loopwright.aspects.data import actions

__all__ = ["actions"]
