"""Ctrl-C stops the work cleanly wherever it lands."""

import importlib
import pkgutil
import signal
import subprocess
import sys
import typing
import zipfile

import numba
import numpy as np
import pytest
from numba.extending import is_jitted

import omisig
from omisig.cli.compiling import compiling
from omisig.execution.checkpoints import Checkpoints
from omisig.learners.forest import grow_forests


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
    grow_forests(*arguments)
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                grow_forests(*arguments)
    finally:
        signal.signal(signal.SIGALRM, earlier)


@pytest.mark.parametrize("arrays_written", range(3))
def test_an_interrupted_checkpoint_is_not_found(tmp_path, monkeypatch, arrays_written):
    result, write, written = [{"a": np.ones(2), "b": np.ones(3)}], zipfile.ZipFile.open, []

    def interrupted(*arguments, **options):
        if len(written) == arrays_written:
            raise KeyboardInterrupt
        written.append(1)
        return write(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(zipfile.ZipFile, "open", interrupted)
        Checkpoints(tmp_path).save("task", result)
    assert Checkpoints(tmp_path).load("task") is None
    Checkpoints(tmp_path).save("task", result)
    np.testing.assert_equal(Checkpoints(tmp_path).load("task"), result)


def test_the_command_stops_even_where_python_would_drop_the_interrupt():
    script = """
import signal, omisig.cli, omisig.cli.commands

class Finaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
omisig.cli.commands.main = lambda: Finaliser() and None
omisig.cli.start()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 130
    assert run.stderr == "omisig: Interrupted. The same command resumes from the finished tasks.\n"


def test_compiling_is_announced_once(capsys):
    with compiling():
        assert [numba.njit(lambda number: 2 * number)(one) for one in (1, 2.0)] == [2, 4]
    assert capsys.readouterr().err.count("Compiling") == 1
