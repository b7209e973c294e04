"""Whole commands with their peak memory, the use of two cores, and the permutation test.

Usage: commands.py [sizes | wide | cores | permutations | start]
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import print_table, simulated, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.parallel import Parallel, delayed
from sklearn_efsf import fit_predict

import omisig

SIZES = ((21, 97, 228), (210, 970, 228), (21, 97, 2280), (500, 1500, 1500), (28, 95, 54_675))
GRID = ["--preset", "ensemble", "--repeats", 1]


def command(*arguments, environment=None):
    """Seconds and peak MB of one omisig command."""
    start, words = time.perf_counter(), [sys.executable, "-m", "omisig", *map(str, arguments)]
    process = subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def write_cohort(folder, cases, controls, features):
    X, y = simulated(
        200, cases, controls, features, missing=0.05, n_marker_modules=4 + features // 1000
    )
    X.round(1).assign(group=y).to_csv(folder / "table.csv")
    return [folder / "table.csv", "--group", "group", "--case", "true", "--control", "false"]


def sizes():
    rows = []
    for cases, controls, features in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder, out = Path(name), Path(name) / "out"
            data = write_cohort(folder, cases, controls, features)
            calls = {
                "inspect": ["inspect", data[0]],
                "run, no permutations": ["run", *data, "--permutations", 0, "--out", out],
                "report": ["report", out],
                "predict": ["predict", out / "model.omisig", data[0], "--out", folder / "p.csv"],
            }
            if (cases + controls) * features < 1e6:
                calls["compare"] = ["compare", *data, *GRID, "--out", folder / "grid"]
            if cases + controls < 200:
                calls["run"] = ["run", *data, "--out", out]
            if features > 50_000:  # The default run shows its memory, and takes minutes.
                del calls["run, no permutations"]
                calls = {"run": calls.pop("run"), **calls}
            row = {"Table": f"{cases + controls:,} x {features:,}"}
            for label, arguments in calls.items():
                row[label] = "{:.1f} s, {:,} MB".format(*command(*arguments))
            rows.append(row | {"Page, MB": (out / "report.html").stat().st_size / 1e6})
    print_table(rows)


def _fit_in_own_process(shape, options):
    script = (
        "import resource, time, omisig; from common import simulated;"
        f"X, y = simulated(1, *{shape}, missing=0.05); start = time.perf_counter();"
        f"omisig.SignatureClassifier(random_state=0, **{options}).fit(X, y).predict_proba(X[:10]);"
        "print(time.perf_counter() - start, resource.getrusage(0).ru_maxrss // 1024)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)
    return dict(zip(("s", "Peak MB"), map(float, output.split()), strict=True))


def wide():
    """One fit and predict of each method through Python, with 5% missing."""
    ensembles = [
        {"imputer": "knn"},
        {"imputer": "em", "modules": "none", "selector": "stability"},
        {"imputer": "svd", "member": "svm"},
        {"imputer": "halfmin", "modules": "hierarchical"},
        {"imputer": "sparse", "modules": "hierarchical", "linkage": "single"},
    ]
    models = (
        "consensus",
        "sparse",
        "ridge",
        "elastic-net",
        "plsda",
        "svm-linear",
        "svm-rbf",
        "panel",
    )
    cases = [((28, 95, 54_675), {"model": "efsf", **one}) for one in ensembles]
    cases += [((28, 95, 54_675), {"model": model}) for model in models]
    cases += [
        ((n // 4, n - n // 4, 250), {"model": model})
        for model in ("consensus", "efsf")
        for n in (2000, 20_000)
    ]
    print_table(
        [
            {"Table": f"{sum(shape[:2]):,} x {shape[2]:,}", "Options": ", ".join(options.values())}
            | _fit_in_own_process(shape, options)
            for shape, options in cases
        ]
    )


def _evaluate(X, y, model, permutations, jobs):
    omisig.evaluate(X, y, model, permutations=permutations, repeats=1, jobs=jobs)


def cores():
    rows = []
    for shape, permutations in ((21, 97, 228), 50), ((100, 400, 1000), 3):
        X, y = simulated(3, *shape)
        for model in ("consensus", "efsf"):
            run = partial(_evaluate, X, y, model, permutations)
            apart = partial(Parallel(2), [delayed(run)(1)] * 2)
            calls = partial(run, 1), partial(run, 2), apart
            # In turns, because the machine's speed drifts.
            one, two, both = np.median([[timed(call)[0] for call in calls] for _ in range(7)], 0)
            row = {"Table": f"{len(y)} x {shape[2]:,}", "Model": model, "One core, s": one}
            rows.append(row | {"Two, s": two, "Ratio": one / two, "Ceiling": 2 * one / both})
    print_table(rows)


def permutations():
    X, y = simulated(4, effect=1.2)
    omisig.evaluate(X, y, "efsf", permutations=1, repeats=1)
    ours, result = timed(lambda: omisig.evaluate(X, y, "efsf", permutations=999, repeats=1, jobs=2))
    assert len(result.permutation.null) == 999
    values, folds = (
        X.to_numpy(),
        list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y)),
    )
    calls = [
        delayed(fit_predict)(RandomForestClassifier, values[train], y[train], values[test], 0)
        for train, test in folds * 3
    ]
    theirs = timed(Parallel(2), calls)[0]
    print_table(
        [{"999 permutations, s": ours, "scikit-learn's three cross-validations, s": theirs}]
    )


def start():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = [
            "run",
            *write_cohort(folder, 21, 97, 228),
            "--permutations",
            0,
            "--out",
            folder / "out",
        ]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
        first, later = (command(*run, environment=environment)[0] for _ in range(2))
    helping = np.median([command("--help")[0] for _ in range(5)])
    print_table([{"--help, s": helping, "A first run's extra wait, s": first - later}])


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sizes", "wide", "cores", "permutations", "start"):
        globals()[part]()
