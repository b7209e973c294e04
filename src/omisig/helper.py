"""The other end of `execution.helpers`: a process that runs the tasks that it is sent."""

import gc
import os
import pickle
import sys
from importlib import import_module
from typing import Any


def serve() -> None:
    # What a library prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.set_threshold(100_000)
    import_module("omisig.evaluation")
    answer: Any = None
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        task = pickle.load(sys.stdin.buffer)
        try:
            function, arguments = pickle.loads(task)
            answer = function(*arguments)
        except Exception:  # The sender runs it again, and meets the error itself.
            answer = None
