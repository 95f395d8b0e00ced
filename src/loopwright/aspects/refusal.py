"""The error that scripts may catch, and the hint that ends one about a name."""

from collections.abc import Iterable
from difflib import get_close_matches

from loopwright.errors import InputError


class Refusal(InputError):
    """A query or an action cannot be done. Where it concerns the program, the message starts with the place there."""


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The end of a message about a name that is not valid."""
    spellings = {each.lower(): each for each in sorted(valid) if each != name}
    close = get_close_matches(name.lower(), spellings, n=1, cutoff=0.65)
    return f"; did you mean `{spellings[close[0]]}`?" if close else ""
