"""The time and the memory that a command takes, with all the processes that it starts."""

import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.suite import BenchmarkError

_SAMPLE_SECONDS = 0.25


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def cost_of(command: Sequence[str | Path], settings: Mapping[str, str]) -> Cost:
    start, kilobytes = time.perf_counter(), 0
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, env=os.environ | dict(settings), stderr=errors) as running:
            with os.fdopen(os.pidfd_open(running.pid), "rb") as ended:
                while not select.select([ended], [], [], _SAMPLE_SECONDS)[0]:
                    kilobytes = max(kilobytes, sum(_shares(running.pid)))
            _, status, usage = os.wait4(running.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise BenchmarkError(errors.read().decode(errors="replace").strip()[-600:])
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(kilobytes, usage.ru_maxrss) / 1024)


def _shares(process: int) -> Iterator[int]:
    """The kilobytes of a process and of each below it. A page that several share counts once."""
    folder = Path(f"/proc/{process}")
    with suppress(OSError):  # it may end at any moment
        yield from map(int, re.findall(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE))
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                yield from _shares(int(child))
