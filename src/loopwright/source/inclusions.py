"""What the real preprocessor makes of each of the user's files that a text includes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from loopwright import process
from loopwright.source.flags import dialect
from loopwright.source.preprocessor import LINE_MARKER, marked_path

_WORD = re.compile(r"\w+|\S")
_ENTERED, _RESUMED, _SYSTEM = b"1", b"2", b"3"


class Inclusion(NamedTuple):
    path: Path
    words: tuple[str, ...]
    """Without those of the files that it includes in turn."""


def inclusions_in(text: str, flags: Sequence[str], compiler: Sequence[str]) -> list[Inclusion]:
    """Those that yield any text, as far as the preprocessor gets."""
    how = dialect(flags, compiler, "c")
    command = [*how.preprocessor, *how.paths, "-w", "-"]
    output = process.run(command, stdin=os.fsencode(text), env={"SOURCE_DATE_EPOCH": "0"}).stdout
    found: list[tuple[Path, list[str]]] = []
    unfinished: list[list[str] | None] = [None]
    for line in output.split(b"\n"):
        if marker := LINE_MARKER.match(line):
            signs = line[marker.end() :].split()
            if _ENTERED in signs and _SYSTEM in signs:
                unfinished.append(None)
            elif _ENTERED in signs:
                found.append((marked_path(marker[2]), []))
                unfinished.append(found[-1][1])
            elif _RESUMED in signs:
                unfinished.pop()
        elif unfinished[-1] is not None:
            unfinished[-1].extend(_WORD.findall(os.fsdecode(line)))
    return [Inclusion(path, tuple(words)) for path, words in found if words]
