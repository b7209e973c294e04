"""The command line. Numeric libraries are imported inside the commands, to keep --help instant."""

import gc
import os
import signal
from typing import Any

_SHOW_CURSOR = b"\n\x1b[?25h"


def start() -> int:
    """The program's entry."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # Background jobs ignore it.
        signal.signal(signal.SIGINT, _stop)
    # Searching the libraries' objects for cycles, at import and at exit, is a third of a short run.
    gc.set_threshold(100_000)
    from omisig.cli.commands import main

    status = main()
    gc.freeze()
    return status


def _stop(*_: Any) -> None:
    """Exit on the spot, which is as safe as the kill that a run must survive anyway.

    A KeyboardInterrupt is lost or becomes another error if it lands in LLVM, zipfile or a callback.
    """
    message = b"omisig: Interrupted. The same command resumes from the finished tasks.\n"
    try:
        os.write(2, _SHOW_CURSOR * os.isatty(2) + message)
    finally:
        os._exit(130)
