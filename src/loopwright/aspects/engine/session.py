"""What the scripts of one weaving share, whatever their language."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from loopwright.aspects.engine.files import encoded
from loopwright.aspects.engine.limits import Limits


@dataclass
class Session:
    """The user's choices, and the scripts that were read on the way."""

    warn: Callable[[str], None]
    arguments: Mapping[str, str] = field(default_factory=dict)
    folders: Sequence[Path] = ()
    """Where imports are looked for, after the script's own folder."""
    limits: Limits = field(default_factory=Limits)
    comments: bool = False
    console: BinaryIO = field(default_factory=lambda: sys.stdout.buffer)
    scripts: list[Path] = field(default_factory=list)

    def print(self, text: str) -> None:
        self.console.write(encoded(text))
        self.console.flush()
