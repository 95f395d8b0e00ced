"""The libraries that scripts import, the C that they weave in, and the actions that join the two."""

from loopwright.aspects.library import probes

__all__ = ["probes"]
