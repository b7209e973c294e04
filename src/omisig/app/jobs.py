"""The runs: one at a time, each in a process of its own."""

import multiprocessing
import time
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from omisig.app.worker import work
from omisig.app.workspace import Draft, Workspace
from omisig.execution.events import Progress

_TRIES = 2
_CRASHED = "The run stopped unexpectedly, twice. The computer may have run out of memory."


@dataclass
class Running:
    study: Draft
    process: Any
    event: Progress = field(default_factory=lambda: Progress("Reading the files", 0, 1))
    estimate: tuple[float, float, float] | None = None
    stage_began: float = 0.0

    def note(self, event: Progress) -> None:
        if not event.done:
            self.stage_began = time.monotonic()
        # Further contrasts have figures too, but the page is about the first.
        self.event, self.estimate = event, self.estimate or event.estimate

    @property
    def seconds_left(self) -> float | None:
        """Of this stage."""
        done, total = self.event.done, self.event.total
        return (time.monotonic() - self.stage_began) * (total - done) / done if done else None


class Jobs:
    def __init__(self, workspace: Workspace) -> None:
        self.running: Running | None = None
        self._queue: SimpleQueue[Draft] = SimpleQueue()
        self._lock = Lock()
        self._spare: tuple[Any, Any] | None = None
        for study in sorted(workspace.studies().values(), key=lambda one: one.record().asked_at):
            self._queue.put(study)
        Thread(target=self._serve, daemon=True).start()

    def add(self, study: Draft) -> None:
        with study.editing() as record:
            record.state, record.error, record.asked_at = "waiting", "", time.time()
        self._queue.put(study)

    def of(self, study: Draft) -> Running | None:
        running = self.running
        return running if running and running.study == study else None

    def cancel(self, study: Draft) -> None:
        """A run survives being killed, and resumes from its finished tasks."""
        with self._lock:
            with study.editing() as record:
                record.state = "cancelled" if record.state == "waiting" else record.state
            if running := self.of(study):
                running.process.kill()
                running.process.join()

    def get_ready(self) -> None:
        """Lets the next run's process load its libraries while the question is still being asked."""
        with self._lock:
            self._start_spare()

    def _start_spare(self) -> tuple[Any, Any]:
        if not (self._spare and self._spare[0].is_alive()):
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=work, args=[theirs], daemon=True)
            process.start()
            theirs.close()
            self._spare = process, ours
        return self._spare

    def _serve(self) -> None:
        while study := self._queue.get():
            with suppress(OSError):  # Its folder has gone, which must not stop the queue.
                for tries_left in reversed(range(_TRIES)):
                    self._try(study, is_last=not tries_left)

    def _try(self, study: Draft, is_last: bool) -> None:
        with self._lock:
            if study.record().state != "waiting":
                return
            (process, pipe), self._spare = self._start_spare(), None
            self.running = running = Running(study, process)
        error = _CRASHED if is_last else None
        with pipe, suppress(EOFError, OSError):
            pipe.send((study.record().command, study.study_file, study.folder))
            while isinstance(message := pipe.recv(), Progress):
                running.note(message)
            error = message
        with self._lock:
            self.running = None
            if error is not None and study.record().state == "waiting":
                with study.editing() as record:
                    record.state, record.error = "failed" if error else "", error
