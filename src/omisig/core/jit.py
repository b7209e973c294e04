"""The one Numba decorator.

Numba's cache misses edits to a callee in another file, so kernels call only kernels of their own
file. They are serial and release the GIL: folds run in parallel, on threads.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

# Full fastmath would make isnan false.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder is writable.
        return njit(**_OPTIONS)(function)
