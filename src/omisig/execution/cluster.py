"""The same tasks on a dask.distributed cluster."""

import pkgutil
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from omisig import __version__
from omisig.core.matrix import Matrix
from omisig.errors import InputError

_CONNECT_SECONDS, _WAIT_FOR_WORKERS_SECONDS = 5, 3600
_TRIES = 3
_VERSION = "omisig:__version__"


def _on_worker(version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    if version != __version__:
        raise InputError(f"A worker has omisig {__version__}. Install {version} there too.")
    threadpool_limits(1, user_api="blas")
    return function(*arguments)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                '--scheduler needs dask. Install omisig with the extra "cluster".'
            ) from None
        try:
            self.client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except OSError, ValueError:
            raise InputError(
                f"No dask scheduler answers at {address}. Give the address that it printed, such as "
                "tcp://host:8786."
            ) from None
        self._as_completed = distributed.as_completed
        self._losses = (distributed.KilledWorker, distributed.comm.CommClosedError)
        # Holding each matrix keeps its id from being reused.
        self._sent: dict[int, tuple[Matrix, Any]] = {}
        try:
            self._require_omisig(self.client.run_on_scheduler, "The scheduler")
        except InputError:
            self.close()
            raise

    @property
    def workers(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def _require_omisig(self, run: Callable[..., Any], who: str) -> None:
        """The scheduler too unpacks the tasks. Only the standard library is sent to ask."""
        advice = f"Install omisig {__version__} there too."
        try:
            found = run(pkgutil.resolve_name, _VERSION)
        except ImportError:
            raise InputError(f"{who} has no omisig. {advice}") from None
        for version in found.values() if isinstance(found, dict) else [found]:
            if version != __version__:
                raise InputError(f"{who} has omisig {version}. {advice}")

    def _remote(self, argument: Any) -> Any:
        if not isinstance(argument, Matrix):
            return argument
        if not (sent := self._sent.get(id(argument))):
            # Jobs in a queue can take long to start.
            self.client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
            self._require_omisig(self.client.run, "A worker")
            sent = self._sent[id(argument)] = (argument, self.client.scatter(argument, hash=False))
        return sent[1]

    def run(
        self, function: Callable[..., Any], tasks: Mapping[int, tuple[Any, ...]]
    ) -> Generator[tuple[int, Any]]:
        """dask keeps one copy of data that is not in use. If its worker dies, it is sent again."""
        waiting, idle_rounds = dict(tasks), 0
        while waiting:
            before = len(waiting)
            for number, result in self._try(function, waiting):
                del waiting[number]
                yield number, result
            if waiting:
                self._sent.clear()
                idle_rounds = idle_rounds + 1 if len(waiting) == before else 0
            if idle_rounds == _TRIES:
                raise InputError(
                    "The cluster keeps losing its workers. Run the same command again to resume."
                )

    def _try(
        self, function: Callable[..., Any], tasks: Mapping[int, tuple[Any, ...]]
    ) -> Iterator[tuple[int, Any]]:
        """The results of the tasks that are not lost."""
        submit = partial(self.client.submit, _on_worker, __version__, function, pure=False)
        with suppress(CancelledError, *self._losses):
            numbers = {submit(*map(self._remote, task)): number for number, task in tasks.items()}
            for future in self._as_completed(numbers, loop=self.client.loop):
                yield numbers[future], future.result()

    def close(self) -> None:
        self._sent.clear()
        self.client.close()
