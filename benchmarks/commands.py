"""Whole commands with their peak memory, single fits of large tables, and the permutation test.

Usage: commands.py [sizes | wide | permutations]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import print_table, simulated, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.parallel import Parallel, delayed
from sklearn_efsf import fit_predict

import omisig

SIZES = ((21, 97, 228), (210, 970, 228), (21, 97, 2280), (500, 1500, 1500), (28, 95, 54_675))
GRID = ["--preset", "ensemble", "--repeats", 1]


def command(*arguments, environment=None, python=sys.executable):
    """Seconds and peak MB of one omisig command, with what its helper processes add."""
    start, words = time.perf_counter(), [python, "-m", "omisig", *map(str, arguments)]
    process = psutil.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment
    )
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            helpers = [one.memory_info() for one in process.children()]
            peak = max(
                peak, process.memory_info().rss + sum(one.rss - one.shared for one in helpers)
            )
        time.sleep(0.1)
    assert ended[1] == 0, words
    return time.perf_counter() - start, max(peak // 2**20, ended[2].ru_maxrss // 1024)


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


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sizes", "wide", "permutations"):
        globals()[part]()
