"""What `Io` does. Each function takes strings, and one that writes returns the path."""

import shutil
from collections.abc import Callable
from pathlib import Path


def _write(path: str, text: str, mode: str) -> str:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open(mode) as file:
        file.write(encoded(text))
    return path


def _mkdir(path: str) -> str:
    Path(path).mkdir(parents=True, exist_ok=True)
    return path


def encoded(text: str) -> bytes:
    """Bytes that were read from a file in another encoding go out as they came in."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def decoded(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="surrogateescape")


OPERATIONS: dict[str, Callable[..., object]] = {
    "join": lambda *parts: str(Path(*parts)),
    "absolute": lambda path: str(Path(path).absolute()),
    "glob": lambda folder, pattern: sorted(map(str, Path(folder).glob(pattern))),
    "is_file": lambda path: Path(path).is_file(),
    "is_folder": lambda path: Path(path).is_dir(),
    "mkdir": _mkdir,
    "read": lambda path: decoded(Path(path).read_bytes()),
    "write": lambda path, text: _write(path, text, "wb"),
    "append": lambda path, text: _write(path, text, "ab"),
    "copy": shutil.copy,
    "delete": lambda path: Path(path).unlink(missing_ok=True),
}
