"""One run, in a process of its own."""

import gc
import os
import signal
from multiprocessing import parent_process
from threading import Thread
from typing import Any

from omisig.commands import studies
from omisig.errors import InputError


def work(pipe: Any) -> None:
    """Waits for a command, its study file and its folder. Sends each event, and then the error or ""."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_the_app, daemon=True).start()
    gc.set_threshold(100_000)
    try:
        command, config, out = pipe.recv()
        getattr(studies, command)(config=config, out=out, progress=pipe.send, scheduler=None)
    except EOFError, BrokenPipeError:  # The app has gone.
        return
    except (InputError, OSError) as error:
        pipe.send(str(error))
    else:
        pipe.send("")


def _end_with_the_app() -> None:
    """Or the next app would find the folder taken when it resumes the run."""
    if app := parent_process():
        app.join()
        os._exit(1)
