"""Run independent tasks on all cores or on a cluster, with progress and checkpoints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Any, Self

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from omisig.execution.checkpoints import Arrays, Checkpoints
from omisig.execution.cluster import Cluster
from omisig.execution.events import Watcher

Task = tuple[Any, ...]


class Runner:
    """Kernels and BLAS release the GIL, so threads use every core and share one copy of the data."""

    def __init__(
        self,
        jobs: int = 0,
        watcher: Watcher | None = None,
        scheduler: str | None = None,
        unfinished: Path | None = None,
    ) -> None:
        """`unfinished` is the folder for checkpoints. With a `scheduler`, use it as a context."""
        self.jobs = jobs if jobs > 0 else cpu_count()
        self.watcher = watcher or Watcher()
        self.checkpoints = Checkpoints(unfinished) if unfinished else None
        self.cluster = Cluster(scheduler) if scheduler else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.cluster:
            self.cluster.close()

    def _on_threads(
        self, function: Callable[..., Any], tasks: Mapping[int, Task]
    ) -> Iterator[tuple[int, Any]]:
        # BLAS rounds differently with the number of its threads, and results must not.
        with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(self.jobs) as pool:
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
        stage: str | Callable[[], None],
    ) -> list[Arrays]:
        """`stage` is a name for the progress display, or what to call after each task."""
        advance = (
            partial(self.watcher.start(stage, len(tasks)), 1) if isinstance(stage, str) else stage
        )
        saved, results = self.checkpoints, {}
        names = [saved.name(function, task) for task in tasks] if saved else []
        for number, name in enumerate(names):
            if saved and (stored := saved.load(name)) is not None:
                results[number] = stored
                advance()
        waiting = {number: task for number, task in enumerate(tasks) if number not in results}
        run = self.cluster.run if self.cluster else self._on_threads
        for number, result in run(function, waiting):
            results[number] = result
            if saved:
                saved.save(names[number], result)
            advance()
        return [results[number] for number in range(len(tasks))]

    def call(self, calls: Sequence[Callable[[], Any]], stage: str) -> list[Any]:
        """Unlike tasks, on this machine."""
        advance, results = self.watcher.start(stage, len(calls)), {}
        for number, result in self._on_threads(lambda call: call(), dict(enumerate(zip(calls)))):
            results[number] = result
            advance(1)
        return [results[number] for number in range(len(calls))]
