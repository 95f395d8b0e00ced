"""Other sources that may lend the bodies of their functions, as the build describes them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple


class Seal(NamedTuple):
    """A symbol that a source's object defines, and that is named after all that the compiler read."""

    symbol: str
    files: tuple[Path, ...]
    """The source and the user's headers."""


class Lender(NamedTuple):
    path: Path
    language: Literal["c", "c++"]
    flags: Sequence[str] | None = None
    """None for the borrower's."""
    seal: Callable[[], Seal | None] | None = None
    """For one that is compiled apart, and so may not be linked in as it is read here. None if it has just changed."""


class Loan(NamedTuple):
    """A function whose body comes from another source."""

    lender: Lender
    symbol: str | None
    """The linker's name for it, if calls to it go through the linker."""
    reads_errno: bool
    """Whether that source does."""
