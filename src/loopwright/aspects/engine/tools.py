"""Programs that a script runs."""

import os
import resource
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from loopwright import process
from loopwright.aspects.engine.files import decoded, encoded
from loopwright.aspects.engine.limits import Clock
from loopwright.aspects.refusal import Refusal
from loopwright.errors import InputError

MAX_OUTPUT = 16 << 20


class Result(NamedTuple):
    status: int
    output: str
    errors: str
    seconds: float


class OutOfTime(InputError):
    """The tools have used up their time."""


def run_tool(clock: Clock, words: Sequence[str], folder: str | None, stdin: str, check: bool) -> Result:
    """No shell reads the words, and nothing that the tool starts outlives it."""
    if any("\0" in word for word in words):
        raise Refusal("a tool's arguments cannot hold a null character")
    if folder and not Path(folder).is_dir():
        raise Refusal(f"cannot run {words[0]} in {folder}: there is no such folder")
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors, clock.paused() as left:
        os.pwrite(given.fileno(), encoded(stdin), 0)
        outcome = process.supervise(
            words,
            streams=(given.fileno(), output.fileno(), errors.fileno()),
            cwd=Path(folder or "."),
            env={},
            timeout=left,
            file_limit=resource.getrlimit(resource.RLIMIT_FSIZE)[0],
        )
        said, complained = (decoded(os.pread(file.fileno(), MAX_OUTPUT, 0)) for file in (output, errors))
    if outcome.timed_out:
        seconds, option = clock.limits.tool_seconds, f"{clock.limits.option}tool-timeout"
        raise OutOfTime(f"tools have run for {seconds:g} s, and {words[0]} was stopped; {option} changes the limit")
    if check and outcome.status:
        raise Refusal(f"{words[0]} {outcome.ending}\n{complained[-2000:]}".rstrip())
    return Result(outcome.shell_status, said, complained, outcome.seconds)
