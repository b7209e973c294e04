"""What the benchmarks share: the real cohorts, timing and printing."""

import csv
import ctypes
import platform
import re
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

import omisig

COHORTS = Path(__file__).resolve().parents[2] / "shared" / "cohorts"
OUTCOMES = COHORTS.parent / "outcomes"


def manifest():
    with (COHORTS / "MANIFEST.tsv").open(encoding="utf-8") as file:
        return {row["cohort"]: row for row in csv.DictReader(file, delimiter="\t")}


def real_cohort(name):
    """The case and control rows in the sheet's order, with blocks side by side, and who is a case."""
    entry, folder = manifest()[name], COHORTS / name
    groups = pd.read_csv(folder / "samples.csv", dtype=str, index_col="sample_id")["group"]
    groups = groups[groups.isin([entry["positive_label"], entry["control_label"]])]
    paths = sorted(folder.glob("features*.csv.gz"))
    blocks = [omisig.read_cohort(path, folder / "samples.csv").values for path in paths]
    if len(blocks) > 1:
        names = [path.name.removeprefix("features_").split(".")[0] for path in paths]
        blocks = [block.add_prefix(f"{name}:") for name, block in zip(names, blocks, strict=True)]
    return pd.concat(blocks, axis=1).reindex(groups.index), (
        groups == entry["positive_label"]
    ).values


def simulated(seed, cases=21, controls=97, features=228, **options):
    cohort = omisig.simulate_cohort(controls, cases, 0, 0, features, random_state=seed, **options)
    return cohort.values, (cohort.samples["group"] == "depressed").to_numpy()


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def median_time(function, budget=2.0):
    """Seconds per call after a warm-up: the median of the calls that fit into the budget."""
    first, result = timed(function)
    if first > 5 * budget:
        return first, result
    times = [timed(function)[0]]
    while sum(times) < budget and len(times) < 50:
        times.append(timed(function)[0])
    return float(np.median(times)), result


def peak_memory(function):
    """How many MB the process grows by during a call. Linux only."""

    def resident(field):
        return (
            int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1024
        )

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    function()
    return resident("VmHWM") - before


def print_table(rows):
    """As Markdown."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in rows)]
    for line in lines:
        print("|", " | ".join(_cell(value) for value in line), "|", flush=True)
    print()


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return str(value)


def print_environment(*packages):
    names = ("numpy", "numba", "scikit-learn", *packages)
    versions = ", ".join(f"{name} {version(name)}" for name in names)
    print(f"{platform.machine()}, Python {platform.python_version()}, {versions}\n")


@cache
def outcome_cohort(name):
    """A table of `outcomes/`, and its sample sheet."""
    folder = OUTCOMES / name
    sheet = pd.read_csv(folder / "samples.csv", index_col="sample_id", dtype={"sample_id": str})
    values = omisig.read_cohort(folder / "features.csv.gz", folder / "samples.csv").values
    return values.loc[sheet.index], sheet


def outcome_folds(sheet, kind):
    """For each of two repeats, the training and test rows of `peer_scores.tsv`."""
    subjects = pd.factorize(sheet.get("subject_id", sheet.index))[0]
    first = np.unique(subjects, return_index=True)[1]
    strata = (
        None
        if kind == "continuous"
        else sheet["group" if kind == "classes" else "event"].iloc[first]
    )
    for seed in (0, 1):
        splitter = (KFold if strata is None else StratifiedKFold)(
            5, shuffle=True, random_state=seed
        )
        yield [
            tuple(np.flatnonzero(np.isin(subjects, side)) for side in sides)
            for sides in splitter.split(first, strata)
        ]
