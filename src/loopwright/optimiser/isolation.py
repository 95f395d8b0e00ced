"""Runs functions in another process, with a limit on their processor time.

isl counts its own operations, but some of them take very long, and nothing can interrupt it from inside a process.
A fork costs about as much as a small plan, so the process stays for the next function, which reaches it as a pickle.
A function must therefore depend on its arguments alone.
"""

from __future__ import annotations

import atexit
import mmap
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, TypeVar, cast

from loopwright.ir.refusal import Declined

Result = TypeVar("Result")


class Crashed(Exception):
    """The function raised something other than `Declined`, or its process died."""


class _Child:
    def __init__(self, seconds: float, function: Callable[[], object]) -> None:
        """It inherits its first function, which need not be picklable."""
        (its_requests, requests), (answers, its_answers) = os.pipe(), os.pipe()
        self._id = os.fork()
        if not self._id:
            try:
                os.close(requests)
                os.close(answers)
                _serve(seconds, function, os.fdopen(its_requests, "rb"), os.fdopen(its_answers, "wb"))
            finally:
                os._exit(0)
        os.close(its_requests)
        os.close(its_answers)
        self._requests, self._answers = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")

    def accepts(self, seconds: float, function: Callable[[], object]) -> bool:
        try:
            _send(pickle.dumps((seconds, function)), self._requests)
        except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError, BrokenPipeError):
            return False
        return True

    def answer(self) -> bytes | None:
        """None if it died first."""
        try:
            return cast(bytes, pickle.load(self._answers))
        except (EOFError, pickle.UnpicklingError):
            return None

    def disown(self) -> None:
        self._answers.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def end(self) -> int:
        """Its exit status. It stops when there are no more requests."""
        self.disown()
        return os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])


_idle: list[_Child] = []
_ran_out = mmap.mmap(-1, 1)  # shared with the workers that this process forks


def has_run_out() -> bool:
    """Whether the time ever ran out. On a less busy machine, it might not."""
    return bool(_ran_out[0])


def within(seconds: float, function: Callable[[], Result]) -> Result | None:
    """None if the time ran out. The result must be picklable, and a `Declined` is raised again."""
    child = _idle.pop() if _idle else None
    if child and not child.accepts(seconds, function):
        child.end()
        child = None
    child = child or _Child(seconds, function)
    if (answer := child.answer()) is None:
        if (status := child.end()) == -signal.SIGPROF:
            _ran_out[0] = 1
            return None
        raise Crashed(f"the planner ended with status {status}")
    _idle.append(child)
    result = pickle.loads(answer)
    if isinstance(result, Declined | Crashed):
        raise result
    return cast(Result, result)


@atexit.register
def release() -> None:
    """Ends the process that waits for more work, if there is one."""
    while _idle:
        _idle.pop().end()


def _disown() -> None:
    while _idle:
        _idle.pop().disown()


os.register_at_fork(after_in_child=_disown)


def _serve(seconds: float, function: Callable[[], object], requests: BinaryIO, answers: BinaryIO) -> None:
    """Until the requests end, which raises `EOFError`."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    sys.setrecursionlimit(sys.getrecursionlimit() + len([*traceback.walk_stack(None)]))  # its first caller's frames
    while True:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        answer = _answer(function)
        signal.setitimer(signal.ITIMER_PROF, 0)
        _send(answer, answers)
        seconds, function = pickle.loads(pickle.load(requests))


def _send(message: bytes, pipe: BinaryIO) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _answer(function: Callable[[], object]) -> bytes:
    try:
        return pickle.dumps(function())
    except Declined as refusal:
        return pickle.dumps(refusal)
    except Exception as error:
        crash = Crashed(f"{type(error).__name__}: {error}")
        crash.add_note(traceback.format_exc())
        return pickle.dumps(crash)
