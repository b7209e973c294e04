"""What a command does while Numba compiles."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class _Announce(event.Listener):
    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            message = "Compiling for this machine. That is done once, and takes some seconds."
            print(message, file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


class _DeferInterrupt(event.Listener):
    """LLVM calls back into Python, and a KeyboardInterrupt raised there is lost with the kernel."""

    depth, pressed = 0, False

    def _note(self, *_: Any) -> None:
        self.pressed = True

    def on_start(self, _: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            if not self.depth:
                self.handler = signal.signal(signal.SIGINT, self._note)
            self.depth += 1

    def on_end(self, _: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            self.depth -= 1
            if not self.depth:
                signal.signal(signal.SIGINT, self.handler)
                if self.pressed:
                    self.pressed = False
                    signal.raise_signal(signal.SIGINT)


@contextmanager
def compiling() -> Iterator[None]:
    with (
        event.install_listener("numba:compile", _Announce()),
        event.install_listener("numba:compiler_lock", _DeferInterrupt()),
    ):
        yield
