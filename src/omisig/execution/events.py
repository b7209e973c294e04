"""Progress, as plain events that a terminal or another process can follow; and cancellation."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event
from typing import Any


@dataclass(frozen=True)
class Progress:
    """A stage starts with an event whose `done` is 0."""

    stage: str
    done: int
    total: int
    estimate: tuple[float, float, float] | None = None
    """The cross-validated figure and its interval, once, before the permutation test confirms it."""


Listener = Callable[[Progress], None]


class Cancelled(Exception):
    """The work was stopped on request. The same call resumes from the finished tasks."""


@dataclass(frozen=True)
class Watcher:
    listener: Listener | None = None
    stop: Event | None = None
    """Once it is set, `Cancelled` is raised as soon as the running tasks have ended."""

    def start(self, stage: str, total: int) -> Callable[[int], None]:
        """Returns what to call with each further amount of work that is done."""
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done = min(done + amount, total)
            self.tell(Progress(stage, done, total))

        advance(0)
        return advance

    def announce(self, stage: str, total: int, estimate: tuple[float, float, float]) -> None:
        """For a stage that has ended."""
        self.tell(Progress(stage, total, total, estimate))

    def tell(self, event: Progress) -> None:
        if self.listener:
            self.listener(event)
        if self.stop and self.stop.is_set():
            raise Cancelled(event.stage)


class Turn:
    """Keeps the events of a job that runs beside others, so that a listener hears one stage at a time."""

    def __init__(self, shared: Watcher) -> None:
        self._shared, self._abandoned = shared, Event()
        self._events: SimpleQueue[Progress | None] = SimpleQueue()
        self.watcher = Watcher(self._events.put, self._abandoned)

    def follow(self, job: Future[Any]) -> Any:
        """Passes on its events until it ends, and returns its result."""
        job.add_done_callback(lambda _: self._events.put(None))
        for event in iter(self._events.get, None):
            self._shared.tell(event)
        return job.result()

    def abandon(self) -> None:
        """The job is cancelled at its next event."""
        self._abandoned.set()
