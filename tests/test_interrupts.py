"""Ctrl-C is a KeyboardInterrupt wherever it lands."""

import importlib
import pkgutil
import signal
import typing

import numba
import numpy as np
import pytest
from numba.core import event
from numba.extending import is_jitted

import omisig
from omisig.cli.compiling import compiling
from omisig.learners.forest import Forests


@pytest.fixture
def interruptible():
    """A shell starts background jobs with SIGINT ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_no_kernel_returns_a_tuple():
    names = [one.name for one in pkgutil.walk_packages(omisig.__path__, "omisig.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    kernels = [one for module in modules for one in vars(module).values() if is_jitted(one)]
    assert len(kernels) > 20
    returned = {one.__name__: one.py_func.__annotations__["return"] for one in kernels}
    assert [name for name, kind in returned.items() if typing.get_origin(kind) is tuple] == []


def test_an_interrupt_while_forests_grow():
    rng = np.random.default_rng(0)
    rows, columns = np.arange(400)[None], np.arange(16)[None]
    arguments = (rng.normal(size=(400, 16)), rng.random(400) < 0.5, rows, columns, 0, 1000)
    Forests(*arguments)
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                Forests(*arguments)
    finally:
        signal.signal(signal.SIGALRM, earlier)


def test_an_interrupt_waits_for_the_kernel_that_is_compiling(interruptible, capsys):
    class Press(event.Listener):
        def on_start(self, _):
            signal.raise_signal(signal.SIGINT)

        def on_end(self, _):
            pass

    double = numba.njit(lambda number: 2 * number)
    with compiling(), event.install_listener("numba:compile", Press()):
        with pytest.raises(KeyboardInterrupt):
            double(1)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert len(double.signatures) == 1
    assert capsys.readouterr().err.count("Compiling") == 1
