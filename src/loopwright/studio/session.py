"""Takes orders from the server's threads, and carries them out one at a time on the main thread.

That is where Ctrl-C arrives, so it stops a build or a program just as it does under `run`.
"""

import signal
import threading
from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus
from queue import SimpleQueue
from typing import NoReturn

from loopwright.build.failure import BuildError
from loopwright.errors import InputError
from loopwright.options import CHOICES, mistake_in
from loopwright.report.page.picture import Data, readable
from loopwright.studio.drafts import described
from loopwright.studio.workbench import Subject, Workbench

MOST_MEASUREMENTS = 50
_STOP = signal.SIGUSR1


class Refused(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _Stopped(BaseException):
    """The user stopped a measurement."""


class Session:
    def __init__(self, bench: Workbench, load: Callable[[], Subject]) -> None:
        """`load` reads the command line again."""
        self._load, self._bench = load, bench
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._lock = threading.Lock()
        self._job = self._step = self._error = self._notice = ""
        self._revision = self._measured = 0
        self._measurements: list[Data] = []
        self._can_stop = False

    @property
    def unsaved(self) -> list[str]:
        return list(map(described, self._bench.drafts.unsaved))

    def picture(self) -> Data:
        return {"revision": self._revision} | self._bench.picture

    def state(self) -> Data:
        with self._lock:
            settings = self._bench.subject.settings
            return readable(
                {
                    "revision": self._revision,
                    "job": self._job,
                    "step": self._step,
                    "error": self._error,
                    "notice": self._notice,
                    "changed": [] if self._job else list(map(str, self._bench.stamps.changed())),
                    "settings": settings and str(settings),
                    "unsaved": self.unsaved,
                    "measurements": self._measurements,
                }
            )

    def order(self, action: str, request: Mapping[str, object]) -> None:
        """Raises `Refused`, or returns as soon as the work is queued."""
        with self._lock:
            if action == "stop":
                if self._job == "measure":
                    signal.pthread_kill(threading.main_thread().ident or 0, _STOP)
                return
            if self._job:
                raise Refused(HTTPStatus.CONFLICT, "the studio is busy; try again when it has finished")
            self._jobs.put(self._job_for(action, request))
            self._job, self._step, self._error, self._notice = action, "", "", ""

    def work(self) -> NoReturn:
        signal.signal(_STOP, self._stop)
        while True:
            job = self._jobs.get()
            try:
                job()
            except _Stopped:
                self._notice = "The measurement was stopped."
            except (InputError, BuildError, OSError) as error:
                self._error = str(error)
            with self._lock:
                self._revision += self._job in ("choose", "discard", "reload")
                self._job = ""

    def _job_for(self, action: str, request: Mapping[str, object]) -> Callable[[], None]:
        bench = self._bench
        if action == "reload":
            return self._reload
        if action not in ("choose", "discard", "measure", "save"):
            raise Refused(HTTPStatus.NOT_FOUND, "there is no such action")
        if changed := bench.stamps.changed():
            raise Refused(HTTPStatus.CONFLICT, f"{changed[0]} has changed since it was analysed")
        if request.get("revision") != self._revision:
            raise Refused(HTTPStatus.CONFLICT, "this page was out of date; try again")
        if action != "choose":
            return {"discard": bench.discard, "measure": self._measure, "save": self._save}[action]
        if not (finding := bench.finding(request.get("loop"))):
            raise Refused(HTTPStatus.BAD_REQUEST, "there is no such loop")
        if not isinstance(changes := request.get("changes"), dict) or not changes.keys() <= set(CHOICES):
            raise Refused(HTTPStatus.BAD_REQUEST, f"`changes` takes an object with the keys {', '.join(CHOICES)}")
        for key, value in changes.items():
            if value is not None and (mistake := mistake_in(key, value)):
                raise Refused(HTTPStatus.BAD_REQUEST, mistake)
        return partial(bench.choose, finding, changes)

    def _measure(self) -> None:
        try:
            self._can_stop = True
            measurement = self._bench.measure(self._note)
        finally:
            self._can_stop = False
        if changed := self._bench.stamps.changed():
            raise InputError(f"{changed[0]} changed during the measurement, which is not kept")
        self._measured += 1
        self._measurements = [measurement | {"number": self._measured}, *self._measurements][:MOST_MEASUREMENTS]

    def _save(self) -> None:
        if not (file := self._bench.subject.settings):
            raise InputError("with `--settings none` there is no file to save to")
        self._bench.save(file)
        self._notice = f"Saved to {file}."

    def _reload(self) -> None:
        """A rule knows its loop by number, so unsaved ones do not outlive a change to their file."""
        changed, unsaved = self._bench.stamps.changed(), self._bench.drafts.unsaved
        kept = [rule for rule in unsaved if not any(map(rule.covers, changed))]
        self._bench = Workbench(self._load(), self._note, kept)
        if lost := [described(rule) for rule in unsaved if rule not in kept]:
            self._notice = f"Unsaved choices in the changed files were dropped: {'; '.join(lost)}."
        if changed:
            self._measurements = [each | {"outdated": True} for each in self._measurements]

    def _note(self, step: str) -> None:
        self._step = step

    def _stop(self, *_: object) -> None:
        if self._can_stop:
            self._can_stop = False
            raise _Stopped
