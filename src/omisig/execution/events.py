"""Progress, as plain events that a terminal or another process can follow; and cancellation."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event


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
            if self.listener:
                self.listener(Progress(stage, done, total))
            if self.stop and self.stop.is_set():
                raise Cancelled(stage)

        advance(0)
        return advance

    def announce(self, stage: str, total: int, estimate: tuple[float, float, float]) -> None:
        """For a stage that has ended."""
        if self.listener:
            self.listener(Progress(stage, total, total, estimate))
