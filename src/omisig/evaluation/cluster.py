"""The same tasks on a dask.distributed cluster."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from omisig import __version__
from omisig.core.matrix import Matrix
from omisig.errors import InputError

_CONNECT_SECONDS, _WAIT_FOR_WORKERS_SECONDS = 5, 3600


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
        except (OSError, ValueError):
            raise InputError(
                f"No dask scheduler answers at {address}. Give the address that it printed, such as "
                "tcp://host:8786."
            ) from None
        self._as_completed = distributed.as_completed
        # Holding each matrix keeps its id from being reused.
        self._sent: dict[int, tuple[Matrix, Any]] = {}

    def _remote(self, argument: Any) -> Any:
        if not isinstance(argument, Matrix):
            return argument
        if id(argument) not in self._sent:
            # Jobs in a queue can take long to start.
            self.client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
            # Every worker gets a copy, so losing one loses no data.
            self._sent[id(argument)] = (
                argument,
                self.client.scatter(argument, broadcast=True, hash=False),
            )
        return self._sent[id(argument)][1]

    def run(
        self, function: Callable[..., Any], tasks: Mapping[int, tuple[Any, ...]]
    ) -> Iterator[tuple[int, Any]]:
        numbers = {
            self.client.submit(
                _on_worker, __version__, function, *map(self._remote, task), pure=False
            ): number
            for number, task in tasks.items()
        }
        for future in self._as_completed(numbers, loop=self.client.loop):
            if future.cancelled():
                raise InputError(
                    "The cluster lost all its workers. Run the same command again to resume."
                )
            yield numbers[future], future.result()

    def close(self) -> None:
        self._sent.clear()
        self.client.close()
