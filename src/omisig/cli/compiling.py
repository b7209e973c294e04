"""Say why the first run takes longer."""

import sys
from contextlib import AbstractContextManager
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


def compiling() -> AbstractContextManager[None]:
    return event.install_listener("numba:compile", _Announce())
