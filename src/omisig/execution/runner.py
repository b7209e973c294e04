"""Run independent tasks on all cores or on a cluster, with progress and checkpoints."""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from contextvars import copy_context
from copy import copy
from functools import cache, partial
from pathlib import Path
from threading import Lock, Semaphore
from typing import Any, Self

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from omisig.core.matrix import Matrix
from omisig.execution.checkpoints import Arrays, Checkpoints
from omisig.execution.cluster import Cluster
from omisig.execution.events import Turn, Watcher
from omisig.execution.helpers import Helpers

Task = tuple[Any, ...]
# A helper takes about a second to start, so shorter work does without.
_HELP_AFTER_SECONDS = 0.5
# On a larger table the kernels take nearly all the time, and threads spare its copies.
_HELP_UP_TO_CELLS = 1 << 20

_thread_pools = cache(ThreadpoolController)


def _one_blas_thread() -> Any:
    """BLAS rounds differently with the number of its threads, and results must not."""
    return _thread_pools().limit(limits=1, user_api="blas")


class _Cores:
    """However many callers there are, at most `count` tasks run at once."""

    def __init__(self, count: int) -> None:
        self.count, self._free, self._starting = count, Semaphore(count), Lock()
        self._helpers: Helpers | None = None
        self._seconds = 0.0

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._free:
            return function(*arguments)

    def run(self, function: Callable[..., Arrays], *task: Any) -> Arrays:
        """Unlike a call, in a helper if one is idle."""
        if any(isinstance(one, Matrix) and one.values.size > _HELP_UP_TO_CELLS for one in task):
            return self.call(function, *task)
        with self._free:
            start = time.thread_time()
            helped = self._helpers.attempt(function, *task) if self._helpers else None
            result = function(*task) if helped is None else helped
            self._seconds += time.thread_time() - start
        with self._starting:
            if not self._helpers and self._seconds > _HELP_AFTER_SECONDS:
                self._helpers = Helpers(self.count - 1)
        return result

    def release(self) -> None:
        if self._helpers:
            self._helpers.close()
        self._helpers, self._seconds = None, 0.0


class Runner:
    """Use it as a context, which ends its helpers and its link to a cluster."""

    def __init__(
        self,
        jobs: int = 0,
        watcher: Watcher | None = None,
        scheduler: str | None = None,
        unfinished: Path | None = None,
    ) -> None:
        """`unfinished` is the folder for checkpoints."""
        self.cores = _Cores(jobs if jobs > 0 else cpu_count())
        self.watcher = watcher or Watcher()
        self.checkpoints = Checkpoints(unfinished) if unfinished else None
        self.cluster = Cluster(scheduler) if scheduler else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.cores.release()
        if self.cluster:
            self.cluster.close()

    @property
    def workers(self) -> int:
        """How many tasks can run at once."""
        return self.cluster.workers if self.cluster else self.cores.count

    def _on_threads(
        self, function: Callable[..., Any], tasks: Mapping[int, Task]
    ) -> Generator[tuple[int, Any]]:
        with _one_blas_thread(), ThreadPoolExecutor(self.cores.count) as pool:
            numbers = {pool.submit(function, *task): number for number, task in tasks.items()}
            try:
                for future in as_completed(numbers):
                    yield numbers[future], future.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def map(
        self,
        function: Callable[..., Arrays],
        tasks: Sequence[Task],
        stage: str | Callable[[int], None],
    ) -> list[Arrays]:
        """`stage` is a name for the progress display, or what to call with each finished task's number."""
        finished = self._counter(stage, len(tasks)) if isinstance(stage, str) else stage
        saved, results = self.checkpoints, {}
        names = saved.names(function, tasks) if saved else []
        for number, name in enumerate(names):
            if saved and (stored := saved.load(name)) is not None:
                results[number] = stored
                finished(number)
        waiting = {number: task for number, task in enumerate(tasks) if number not in results}
        if self.cluster:
            done = self.cluster.run(function, waiting)
        else:
            done = self._on_threads(partial(self.cores.run, function), waiting)
        with closing(done):  # Or the waiting tasks would run on after a cancellation.
            for number, result in done:
                results[number] = result
                if saved:
                    saved.save(names[number], result)
                finished(number)
        return [results[number] for number in range(len(tasks))]

    def call(self, calls: Sequence[Callable[[], Any]], stage: str) -> list[Any]:
        """Unlike tasks, in this process."""
        finished, results = self._counter(stage, len(calls)), {}
        for number, result in self._on_threads(self.cores.call, dict(enumerate(zip(calls)))):
            results[number] = result
            finished(number)
        return [results[number] for number in range(len(calls))]

    def side_by_side(self, jobs: Sequence[Callable[[Runner], Any]]) -> list[Any]:
        """Each job gets a runner for the same cores. Their progress is told one job after the other."""
        if len(jobs) == 1 or self.cores.count == 1:
            with _one_blas_thread():
                return [job(self) for job in jobs]
        turns = [Turn(self.watcher) for _ in jobs]
        with _one_blas_thread(), ThreadPoolExecutor(self.cores.count) as pool:
            futures = [
                pool.submit(copy_context().run, job, self._watched_by(turn.watcher))
                for job, turn in zip(jobs, turns, strict=True)
            ]
            try:
                return [turn.follow(future) for turn, future in zip(turns, futures, strict=True)]
            finally:
                for turn in turns:
                    turn.abandon()

    def _watched_by(self, watcher: Watcher) -> Runner:
        runner = copy(self)
        runner.watcher = watcher
        return runner

    def _counter(self, stage: str, total: int) -> Callable[[int], None]:
        advance = self.watcher.start(stage, total)
        return lambda _: advance(1)
