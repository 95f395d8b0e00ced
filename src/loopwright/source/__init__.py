"""C and C++ source as a small typed tree, and edits to its text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from loopwright.source.lenders import Lender
from loopwright.source.unit import Unit

__all__ = ["Unit", "parse"]


def parse(
    path: Path,
    flags: Sequence[str],
    compiler: Sequence[str],
    language: Literal["c", "c++"],
    others: Sequence[Lender] = (),
    apart: Callable[[], Sequence[Lender]] | None = None,
    texts: Mapping[Path, bytes] | None = None,
) -> Unit:
    """Read `path` as `compiler` would with `flags`, or raise `InputError`.

    `others` will be linked with it. `apart` lists sources that may be, and is called only if a body is needed.
    `texts` are read in place of the files that they name.
    """
    # Imported here so that code which only handles trees never loads Clang.
    from loopwright.source.parsing import parse_file

    return parse_file(path, flags, compiler, language, [Lender(*each) for each in others], apart or tuple, texts or {})
