"""Do the warnings of subgroups and clouds stay quiet on null data, and does a locked cut-off hold?

Usage: subgroups.py [warnings | cut_offs] [runs]
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import print_table, simulated
from joblib import Parallel, delayed
from planted import TABLES, Draw

import omisig


def shuffled(draw):
    """Each feature on its own, which leaves its shape but no cluster of samples."""
    draw.logs = draw.rng.permuted(draw.logs, axis=0)
    return draw


def failing(draw):
    """Only the first ward's cases carry the markers."""
    labels, draw.y = draw.y, draw.y & (np.arange(draw.n) % 6 < 4)
    markers = draw.rng.permutation(draw.p) < 10
    draw.logs, draw.y = draw.logs + np.outer(draw.y, 1.2 * markers * draw.effect(1)), labels
    return draw


DESIGNS = {
    "No signal": lambda draw: draw,
    "One signal for all": lambda draw: draw.with_signal(),
    "The same, features shuffled": lambda draw: shuffled(draw).with_signal(),
    "A third of the cases lack it": failing,
}


def warned(design, seed):
    draw = DESIGNS[design](Draw(TABLES[seed % len(TABLES)], seed))
    ward = np.where(np.arange(draw.n) % 6 < 4, "first", "second")
    study = draw.study(ward=ward, diet=draw.rng.choice(["a", "b", "c"], draw.n))
    with tempfile.TemporaryDirectory() as name, patch("omisig.report.Report.files"):
        study.values.join(study.sheet).to_csv(table := Path(name, "table.csv"))
        labels = {"group": "group", "case": "ill", "control": "well", "subgroup": ["ward", "diet"]}
        found = omisig.run(
            table, out=Path(name, "out"), jobs=1, permutations=0, repeats=2, **labels
        )
    kinds = set(found.tables["clouds"]["kind"])
    raised = {
        "A subgroup fails": bool(found.summary["fails_in"]),
        "Clusters": "clusters" in kinds,
        "Two modes": "two modes" in kinds,
    }
    return raised | {"Any": any(raised.values())}


def warnings(runs):
    rows = []
    for number, design in enumerate(DESIGNS):
        found = Parallel(-1)(delayed(warned)(design, 1000 * number + seed) for seed in range(runs))
        rows.append({"Planted": design, **pd.DataFrame(found).mean()})
    print_table(rows)


def fresh_rate(cases, controls, model, rate, seed):
    X, y = simulated(seed, cases + 1000, controls + 1000, effect=0.7)
    is_training = np.where(y, np.cumsum(y) <= cases, np.cumsum(~y) <= controls)
    fitted = omisig.SignatureClassifier(model=model, random_state=seed, **{rate: 0.9})
    fresh = ~is_training & (y == (rate == "sensitivity"))
    return np.mean(fitted.fit(X[is_training], y[is_training]).predict(X[fresh]) == y[fresh])


def cut_offs(runs):
    rows = []
    for cases, controls in (21, 97), (50, 50):
        for model in "consensus", "panel", "efsf":
            rows.append({"Cases / controls": f"{cases} / {controls}", "Model": model})
            for rate in "specificity", "sensitivity":
                calls = (
                    delayed(fresh_rate)(cases, controls, model, rate, seed) for seed in range(runs)
                )
                found = Parallel(-1)(calls)
                rows[-1] |= {rate.capitalize(): np.mean(found), f"SD of {rate}": np.std(found)}
    print_table(rows)


if __name__ == "__main__":
    for part in sys.argv[1:2] or ("warnings", "cut_offs"):
        globals()[part](int(sys.argv[2]) if sys.argv[2:] else 100)
