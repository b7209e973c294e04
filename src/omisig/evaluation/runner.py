"""Run independent tasks on all cores, with progress."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

T = TypeVar("T")
Advance = Callable[[int], None]
# Given a stage's name and size, returns the function to call as its work gets done.
Progress = Callable[[str, int], Advance]


def silent(stage: str, total: int) -> Advance:
    return lambda done: None


@dataclass(frozen=True)
class Runner:
    """Kernels and BLAS release the GIL, so threads use every core and share one copy of the data."""

    jobs: int = 0
    progress: Progress = silent

    def map(
        self,
        function: Callable[..., T],
        tasks: Sequence[tuple[Any, ...]],
        stage: str | Callable[[], None],
    ) -> list[T]:
        advance = partial(self.progress(stage, len(tasks)), 1) if isinstance(stage, str) else stage
        results = []
        # BLAS rounds differently with the number of its threads, and results must not.
        with threadpool_limits(1, user_api="blas"):
            parallel = Parallel(
                self.jobs or -1, prefer="threads", return_as="generator", batch_size=1
            )
            for result in parallel(delayed(function)(*task) for task in tasks):
                results.append(result)
                advance()
        return results

    def call(self, calls: Sequence[tuple[Any, ...]], stage: str) -> list[Any]:
        """Unlike tasks: each is a function and its arguments."""
        return self.map(operator.call, calls, stage)
