"""Models on disk, in the format that the suffix names."""

import os
import secrets
import shutil
from importlib import import_module
from pathlib import Path

from loopwright.errors import InputError
from loopwright.model.language import Model

LARGEST = {"toml": 4 << 20, "uml": 32 << 20}
"""In bytes, by format. Each is a package with `reader.read` and `writer.write`."""


def load(path: Path) -> Model:
    """Checks the form alone; `check` looks at the meaning."""
    kind = format_of(path)
    try:
        with path.open("rb") as file:
            contents = file.read(LARGEST[kind] + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    _check_size(path, contents)
    model: Model = import_module(f"loopwright.model.{kind}.reader").read(contents, path)
    return model


def save(model: Model, path: Path) -> None:
    """The file appears whole or not at all."""
    text: str = import_module(f"loopwright.model.{format_of(path)}.writer").write(model, path)
    try:
        contents = text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{path}: the model holds {text[error.start]!r}, which is not a character") from None
    _check_size(path, contents)
    write_whole(path, contents)


def write_whole(path: Path, contents: bytes) -> None:
    try:
        _replace(Path(os.path.realpath(path)), contents)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def format_of(path: Path) -> str:
    if (kind := path.suffix.lower()[1:]) not in LARGEST:
        raise InputError(f"{path}: the name of a model ends in .toml or .uml")
    return kind


def _check_size(path: Path, contents: bytes) -> None:
    if len(contents) > LARGEST[kind := format_of(path)]:
        raise InputError(f"{path}: a .{kind} model may hold at most {LARGEST[kind] >> 20} MB")


def _replace(path: Path, contents: bytes) -> None:
    draft = path.with_name(f".loopwright-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(contents)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
