"""Can a batch, a confounder or a repeated subject fake a result? All on real tables.

Usage: confounding.py [nulls | p_values | signals | coverage | spread] [runs] [first seed]
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import print_table, real_cohort
from joblib import Parallel, delayed
from planted import NULLS, SIGNALS, TABLES, Draw
from sklearn.metrics import roc_auc_score

import omisig

# Cohorts with enough people left over to show a model's true AUC, and the block to use.
LARGE = {"qmdiab saliva": "saliva:", "qmdiab plasma": "plasma:", "rosmap mRNA": "mrna:"}
LARGE["sex_plasma_mtbls90"] = ""


def run(design, seed, **options):
    """`omisig.run` with default settings. Only the drawing is left out."""
    study = design(TABLES[seed % len(TABLES)], seed)
    with tempfile.TemporaryDirectory() as name, patch("omisig.report.Report.files"):
        table, sheet = Path(name, "table.csv"), Path(name, "sheet.csv")
        study.values.to_csv(table)
        study.sheet.to_csv(sheet)
        options |= {"group": "group", "case": "ill", "control": "well", **study.options}
        return omisig.run(table, samples=sheet, out=Path(name, "out"), jobs=1, **options).summary


def each(function, seeds, *arguments, **options):
    return Parallel(-1)(delayed(function)(*arguments, seed, **options) for seed in seeds)


def run_null(design, seed):
    """The permutation test changes no figure, and cannot make a signal. So it runs only to confirm one."""
    found = run(design, seed, permutations=0)
    return run(design, seed) if found["verdict"] == "signal" else found


def p_values(seeds):
    """Every null design, with the whole default permutation test."""
    calls = (
        delayed(run)(one, seed + 1000 * n) for n, one in enumerate(NULLS.values()) for seed in seeds
    )
    p = pd.DataFrame(Parallel(-1)(calls))["permutation_p"].dropna()
    print_table([{"Runs": len(p), "Mean p": p.mean(), "p <= 0.05": (p <= 0.05).mean()}])


def nulls(seeds):
    rows = []
    for number, (name, design) in enumerate(NULLS.items()):
        found = pd.DataFrame(each(run_null, [seed + 1000 * number for seed in seeds], design))
        intervals = found["interval"].dropna()
        rows.append(
            {
                "Planted": name,
                "AUC": found["estimate"].mean(),
                "Not balanced": found["unbalanced_estimate"].mean(),
                "Called a signal": (found["verdict"] == "signal").mean(),
                "Cannot tell": (found["verdict"] == "inseparable").mean(),
                "Interval holds 0.5": np.mean([low <= 0.5 <= high for low, high in intervals]),
                "False markers": found["stable_markers"].mean(),
            }
        )
        print(rows[-1], file=sys.stderr, flush=True)
    print_table([*rows, {"Planted": "Mean", **pd.DataFrame(rows).mean(numeric_only=True)}])


def signals(seeds):
    """The permutation test, which does not touch the AUC, is skipped."""
    rows = []
    for name, design in SIGNALS.items():
        found = pd.DataFrame(each(run, seeds, design, permutations=0))
        means = found[["estimate", "stable_markers"]].mean()
        rows.append(
            {"Beside the signal": name, "AUC": means.iloc[0], "Stable markers": means.iloc[1]}
        )
    print_table(rows)


def covers(X, y, sizes, confounder, seed):
    """A subsample with its real labels. The truth is its model's AUC on everyone else."""
    rng = np.random.default_rng(seed)
    sides = np.flatnonzero(y), np.flatnonzero(~y)
    ours = np.zeros(len(y), bool)
    for side, size in zip(sides, sizes, strict=True):
        ours[rng.choice(side, size, replace=False)] = True
    # Among the others, the confounder has nothing to do with the group.
    lean = np.where(ours, y - 0.5, 0)
    planted = {
        "": np.zeros(len(y)),
        "batch": 1.0 * (rng.random(len(y)) < 0.5 + 0.6 * lean),
        "age": rng.normal(1.2 * lean),
    }[confounder]
    slopes = X.std().to_numpy() * rng.choice([-1, 0, 0, 1], X.shape[1])
    X = X + np.outer(planted, slopes)
    sheet = pd.DataFrame({"group": y, **({confounder: planted} if confounder else {})}, X.index)
    options = {"group": "group", "case": "True", "control": "False", "permutations": 0}
    if confounder == "age":
        options["adjust"] = "age"
    with tempfile.TemporaryDirectory() as name, patch("omisig.report.Report.files"):
        X[ours].to_csv(table := Path(name, "table.csv"))
        sheet[ours].to_csv(samples := Path(name, "sheet.csv"))
        found = omisig.run(table, samples=samples, out=Path(name, "out"), jobs=1, **options)
        model = omisig.load_model(Path(name, "out", "model.omisig"))
    scores = model.decision_function(X.assign(age=planted))
    batches = planted * (confounder == "batch")
    others = [~ours & (batches == batch) for batch in np.unique(batches)]
    true = np.mean([roc_auc_score(y[rows], scores[rows]) for rows in others])
    low, high = found.summary["interval"] or (np.nan, np.nan)
    return true, found.summary["estimate"] or np.nan, low <= true <= high, high - low


def coverage(seeds):
    rows = []
    for confounder, sizes in ("", (20, 60)), ("batch", (50, 50)), ("age", (50, 50)):
        for name, block in LARGE.items():
            X, y = real_cohort(name.split()[0])
            X = X.loc[:, X.columns.str.startswith(block)]
            means = np.nanmean(each(covers, seeds, X, y, sizes, confounder), axis=0)
            design = {"Cohort": name, "Cases / controls": "{} / {}".format(*sizes)}
            figures = dict(zip(("True AUC", "Estimate", "Coverage", "Width"), means, strict=True))
            rows.append(design | {"Planted": confounder} | figures)
            print(rows[-1], file=sys.stderr, flush=True)
    print_table(rows)


def false_markers(share, seed):
    draw = Draw(TABLES[seed % len(TABLES)], seed, 100)
    y, wider = np.arange(100) < 20, draw.rng.random(draw.p) < share
    deviations = draw.logs - np.nanmean(draw.logs, axis=0)
    values = np.exp2(draw.logs + np.outer(y, wider) * deviations)
    return omisig.signature_of(values, y, random_state=seed).markers["stable"].sum()


def spread(seeds):
    """20 cases with twice the SD of 80 controls, and the same means."""
    shares = {"No feature": 0, "A fifth of them": 0.2, "All": 1}
    print_table([{name: np.mean(each(false_markers, seeds, one)) for name, one in shares.items()}])


if __name__ == "__main__":
    count, first = (int(one) for one in (sys.argv[2:] + ["40", "0"][len(sys.argv[2:]) :]))
    for part in sys.argv[1:2] or ("nulls", "signals", "coverage", "spread"):
        globals()[part](range(first, first + count))
