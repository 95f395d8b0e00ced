"""Models as UML with the MARTE profile, in the XMI that Papyrus saves. `docs/uml.md` gives the mapping."""

FORMAT = 1
"""A change that an older reader would misread needs a new number."""
ANNOTATION = "loopwright"
"""The source of the annotations that hold what MARTE has no tag for."""
