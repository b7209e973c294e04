"""The one Numba decorator.

Numba's cache misses edits to a callee in another file, so kernels call only kernels of their own
file. They are serial and release the GIL: folds run in parallel, on threads.

No kernel returns a tuple. Numba runs Python code to hand back an array, and when a pending Ctrl-C
fires there for a part of a tuple, it comes out as a SystemError.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit

# Full fastmath would make isnan false.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any], *, boundscheck: bool = False) -> Callable[..., Any]:
    try:
        return njit(cache=True, boundscheck=boundscheck, **_OPTIONS)(function)
    except RuntimeError:  # No folder is writable.
        return njit(boundscheck=boundscheck, **_OPTIONS)(function)


# For kernels that follow indices from a model file, which may be damaged or forged.
guarded_kernel = partial(kernel, boundscheck=True)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A named part of a hot loop. It allocates nothing, so its arrays need no reference counts."""
    options: dict[str, Any] = _OPTIONS | {
        "forceinline": True,
        "no_cpython_wrapper": True,
        "_nrt": False,
    }
    return njit(**options)(function)
