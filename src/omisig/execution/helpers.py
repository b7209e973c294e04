"""Processes of this machine that take tasks off the threads.

On a small table, much of a fit is Python between short kernels, and threads queue for the
interpreter. A standard process pool will not do: it runs the user's script again in each worker, or
its workers outlive a program that is killed. These end as soon as their pipe closes.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from omisig.execution.checkpoints import Arrays

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from omisig.helper import serve; serve()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Helpers:
    def __init__(self, count: int) -> None:
        """Returns at once. Each helper takes tasks from the moment that it is ready."""
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._all: list[Any] = []
        with suppress(OSError):  # Threads can do all the work.
            for _ in range(count):
                helper = subprocess.Popen(
                    [sys.executable, "-c", _SERVE, *sys.path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | _ONE_THREAD,
                )
                self._all.append(helper)
                Thread(target=self._answer_of, args=(helper,), daemon=True).start()

    def _answer_of(self, helper: Any) -> Arrays | None:
        """A helper that has answered is idle, and one that has died is not heard of again."""
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            answer = pickle.load(helper.stdout)
            self._idle.put(helper)
            return answer
        return None

    def attempt(self, function: Callable[..., Arrays], *arguments: Any) -> Arrays | None:
        """None if no helper is idle, or the task failed there. The caller then runs it, and sees why."""
        if self._idle.empty():
            return None
        try:
            # Pickled twice, so that a task which cannot be unpacked leaves the stream in order.
            task = pickle.dumps((function, arguments))
            helper = self._idle.get_nowait()
            pickle.dump(task, helper.stdin)
            helper.stdin.flush()
        except Empty, OSError, pickle.PicklingError, AttributeError, TypeError:
            return None
        return self._answer_of(helper)

    def close(self) -> None:
        for helper in self._all:
            helper.kill()
        for helper in self._all:
            helper.wait()
            for pipe in helper.stdin, helper.stdout:
                with suppress(OSError):
                    pipe.close()
