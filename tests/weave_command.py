"""Running `loopwright weave` in this process, which spares each test the imports."""

import contextlib
import io
import sys
from typing import NamedTuple
from unittest import mock

import harness

from loopwright.cli.main import main

PROGRAM = """\
#include <stdio.h>
void px(int y, int x) { printf("%d,%d ", y, x); }
void blur(int n) {
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) px(y, x);
}
int main(void) {
    blur(1);
    blur(2);
    return 0;
}
"""


class Said(NamedTuple):
    output: str
    errors: str


def command(folder, files, *words, status=0):
    """Write `files`, run the command in their folder, and assert its exit status."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    output, errors = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
    with contextlib.chdir(folder), mock.patch.multiple(sys, argv=["", "weave", *words], stdout=output, stderr=errors):
        found = main()
    said = Said(*(each.buffer.getvalue().decode(errors="replace") for each in (output, errors)))
    assert found == status, said
    return said


def weave(folder, aspect, *words, source=PROGRAM, name="a.lara", file="p.c", others=None):
    """What the aspect printed. The woven file is in `out`."""
    said = command(folder, {name: aspect, file: source, **(others or {})}, name, file, "-o", "out", *words)
    assert not said.errors
    return said.output


def refused(folder, aspect, *words, source=PROGRAM, name="a.lara", others=None):
    """The first line of the error, after asserting that nothing was written."""
    files = {name: aspect, "p.c": source, **(others or {})}
    errors = command(folder, files, name, "p.c", "-o", "out", *words, status=2).errors
    assert not (folder / "out").exists()
    return errors.splitlines()[0].removeprefix("loopwright: error: ")


def aspect(body):
    """`body` starts on line 1."""
    return f"aspectdef Top {body}\nend\n"


def output_of(folder, *files, flags=()):
    """Build woven files with every warning an error, and run them."""
    compiler = "gcc" if files[0].endswith(".c") else "g++"
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    harness.execute([compiler, "-O1", *warnings, *flags, *(f"out/{it}" for it in files), "-o", "woven", "-lm"], folder)
    return harness.execute(["./woven"], folder, timeout=60).stdout
