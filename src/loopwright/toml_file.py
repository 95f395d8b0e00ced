"""A TOML file of the user's, with errors that name the line."""

import re
from pathlib import Path
from typing import Any

from loopwright.errors import InputError

LARGEST = 4 << 20


def read_text(path: Path, kind: str) -> str:
    """Less any BOM. `kind` names such a file in errors."""
    try:
        with path.open("rb") as file:
            contents = file.read(LARGEST + 1)
        if len(contents) > LARGEST:
            raise InputError(f"{path}: {kind} may hold at most {LARGEST >> 20} MB")
        return contents.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: {kind} is TOML in UTF-8, and this is not") from None


def top_table(path: Path, text: str) -> dict[str, Any]:
    import tomllib  # most builds have no such file

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"{path}:{line[1] if line else 1}: this is not valid TOML: {error}") from None


def line_of(text: str, key: str, start: int = 0) -> int:
    """The first line from offset `start` on that sets `key`, or else the line at `start`."""
    entry = re.compile(rf"""^[ \t]*\[*["']?{re.escape(key)}["']?[ \t]*[=\]]""", re.M).search(text, start)
    return text.count("\n", 0, entry.start() if entry else start) + 1
