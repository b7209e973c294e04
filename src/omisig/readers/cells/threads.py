"""Work on the parts of a large file at the same time. NumPy and Arrow release the GIL."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

THREADS = min(pa.cpu_count(), 6)


def in_threads[Result](function: Callable[[int], Result], starts: range) -> Generator[Result]:
    """Results in order. Parts that have not begun are dropped when the caller stops asking."""
    if len(starts) < 2:
        yield from map(function, starts)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(function, starts)
