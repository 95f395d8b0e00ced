"""The actions on functions and calls. `actions` declares them, and each other file makes one kind of change."""

from loopwright.aspects.functions import actions

__all__ = ["actions"]
