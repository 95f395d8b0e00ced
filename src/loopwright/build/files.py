"""Scratch folders, and files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="loopwright-", dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


def new_folder(scratch: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch, prefix=""))


def install(made: Path, destination: Path) -> None:
    """Copy a file so that no reader, and no kill at any moment, finds half of it."""
    with _draft_of(destination) as draft:
        shutil.copy(made, draft)


def overwrite(output: Path, content: bytes) -> None:
    """Replace what the compiler wrote. Its time stays, so that make still notices a source that was edited since."""
    real = output.resolve()
    with _draft_of(real) as draft:
        draft.write_bytes(content)
        shutil.copystat(real, draft)


@contextmanager
def _draft_of(destination: Path) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=destination.parent, prefix=".loopwright-")
    os.close(descriptor)
    try:
        yield Path(name)
        Path(name).replace(destination)
    finally:
        Path(name).unlink(missing_ok=True)
