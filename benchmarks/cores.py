"""What two cores give for each model and outcome, and a projection for many.

Usage: cores.py [two | many]
"""

import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import get_args
from unittest.mock import patch

import numpy as np
from common import print_table, simulated, timed
from joblib import Parallel, delayed

import omisig
from omisig.execution.runner import Runner
from omisig.settings import Model


class Lasting(Runner):
    """Keeps its helper between calls, as a long run does between its stages."""

    def __exit__(self, *error):
        pass


lasting = cache(Lasting)


def evaluate(X, y, options, jobs):
    with patch.object(sys.modules[omisig.evaluate.__module__], "Runner", lasting):
        omisig.evaluate(X, y, repeats=1, jobs=jobs, **options)


def two():
    (X, y), scored = simulated(3, effect=1.5), omisig.simulate_outcomes(random_state=0)
    sheet, slow = scored.samples, ("svm-linear", "svm-rbf")
    cases = {
        model: (X, y, {"model": model, "permutations": 10 if model in slow else 40})
        for model in get_args(Model)
    }
    cases |= {
        "classes": (scored.values, sheet["stage"], {"outcome": "classes", "permutations": 15}),
        "number": (scored.values, sheet["severity"], {"outcome": "continuous", "permutations": 30}),
        "time": (
            scored.values,
            np.rec.fromarrays([sheet["relapsed"] > 0, sheet["months"]]),
            {"permutations": 30},
        ),
    }
    rows = []
    for name, case in cases.items():
        run = partial(evaluate, *case)
        calls = partial(run, 1), partial(run, 2), partial(Parallel(2), [delayed(on_one)(*case)] * 2)
        # In turns, because the machine's speed drifts. The first turn starts the processes.
        times = [[timed(call)[0] for call in calls] for _ in range(4)]
        one, both, apart = np.median(times[1:], axis=0)
        row = {"Model or outcome": name, "One core, s": one, "Two cores": one / both}
        rows.append(row | {"Two processes": 2 * one / apart, "Share": apart / 2 / both})
    print_table(rows)


def on_one(X, y, options):
    omisig.evaluate(X, y, repeats=1, jobs=1, **options)


def stages_of(table, workers, out):
    """Seconds of a run on one core, and of each task by stage, split as for that many workers."""
    stages, on_threads = [], Runner._on_threads

    def watched(self, function, tasks):
        stages.append(own := [])

        def timed_task(*task):
            seconds, result = timed(function, *task)
            own.append(seconds)
            return result

        return on_threads(self, timed_task, tasks)

    with patch.object(Runner, "_on_threads", watched), patch.object(Runner, "workers", workers):
        start = time.perf_counter()
        omisig.run(table, group="group", case="true", control="false", jobs=1, out=out)
    return time.perf_counter() - start, [one for one in stages if one]


def many():
    from commands import write_cohort

    start_up = timed(
        subprocess.check_call, [sys.executable, "-c", "import omisig.commands.studies"]
    )[0]
    rows = []
    for cases, controls, features in (21, 97, 228), (100, 400, 600):
        with tempfile.TemporaryDirectory() as name:
            table = write_cohort(Path(name), cases, controls, features)[0]
            row = {"Table": f"{cases + controls} x {features}"}
            for workers in 1, 16, 64:
                total, stages = stages_of(table, workers, Path(name, str(workers)))
                serial = start_up + total - sum(map(sum, stages))
                if workers == 1:
                    alone = start_up + total
                    row |= {"One core, s": alone, "Serial share": serial / alone}
                else:
                    shared = sum(max(*one, sum(one) / workers) for one in stages)
                    row[f"{workers} cores"] = alone / (serial + shared)
            rows.append(row)
    print_table(rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("two", "many"):
        globals()[part]()
