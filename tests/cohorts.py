"""Small simulated cohorts for the tests."""

import json

import numpy as np
import pandas as pd

from omisig import simulate_cohort
from omisig.cli.commands import main
from omisig.core.confounders import Confounders
from omisig.outcomes import TwoGroups


def two_groups(seed=0, cases=15, controls=30, features=40, **options):
    """The cohort, its table and its labels."""
    cohort = simulate_cohort(controls, cases, 0, 0, features, random_state=seed, **options)
    return cohort, cohort.values, (cohort.samples["group"] == "depressed").to_numpy()


def low_rank(seed, samples, features, rank=3, noise=0.3, missing=0.1):
    """A complete table, and a copy with gaps."""
    rng = np.random.default_rng(seed)
    complete = rng.normal(size=(samples, rank)) @ rng.normal(size=(rank, features))
    complete += noise * rng.normal(size=complete.shape) + rng.normal(5, 1, features)
    return complete, np.where(rng.random(complete.shape) < missing, np.nan, complete)


def omisig(*arguments):
    return main([str(argument) for argument in arguments])


def write_study(folder, cohort):
    """Writes the cohort, and returns the data options of `omisig run` for it."""
    cohort.values.to_csv(folder / "features.csv")
    cohort.samples.to_csv(folder / "samples.csv")
    files = [folder / "features.csv", "--samples", folder / "samples.csv"]
    return [*files, "--group", "group", "--case", "depressed", "--control", "control"]


QUICK = ["--folds", 3, "--repeats", 1, "--permutations", 0]


def run_study(folder, cohort, *options, permutations=0):
    """Runs quickly on the cohort, and returns the summary and the tables."""
    options = (*write_study(folder, cohort), *QUICK[:-1], permutations, *options)
    assert omisig("run", *options, "--out", folder / "out") == 0
    return read_results(folder / "out")


def read_results(folder):
    paths = [*folder.glob("*.csv"), *folder.glob("tables/*.csv")]
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    return summary, {path.stem: pd.read_csv(path) for path in paths}


def groups(y, subjects=None, strata=None, **covariates):
    return TwoGroups(
        y, subjects, Confounders({} if strata is None else {"batch": strata}, covariates)
    )
