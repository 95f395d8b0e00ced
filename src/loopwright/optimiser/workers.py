"""Spreads independent jobs over the cores, in processes that inherit the parsed file."""

from __future__ import annotations

import ctypes
import os
import signal
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from loopwright.optimiser.isolation import release

Result = TypeVar("Result")

MOST_WORKERS = 8
"""A parallel `make` starts many of us at once."""
_SET_PARENT_DEATH_SIGNAL = 1
_jobs: Sequence[Callable[[], object]] = ()


def results_of(jobs: Sequence[Callable[[], Result]], share: Callable[[], object] = lambda: None) -> list[Result]:
    """In order. They must be picklable. `share` does what many workers would otherwise each be likely to do."""
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS, len(jobs) // 2)
    if workers < 2:
        return [job() for job in jobs]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if workers > 2:
        share()
    try:
        pool = ProcessPoolExecutor(workers, get_context("fork"), _adopt, (jobs,))
    except (OSError, NotImplementedError):  # some sandboxes have no semaphores
        return [job() for job in jobs]
    with pool:
        return cast(list[Result], list(pool.map(_run, range(len(jobs)))))


def _adopt(jobs: Sequence[Callable[[], object]]) -> None:
    from multiprocessing.util import Finalize

    global _jobs
    _jobs = jobs
    Finalize(None, release, exitpriority=0)  # a worker does not run `atexit`'s functions
    # An orphan would wait for jobs for ever, and keep open the pipes that the driver reads to their end.
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _run(index: int) -> object:
    return _jobs[index]()
