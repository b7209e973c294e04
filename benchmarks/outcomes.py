"""Classes, numbers and times: accuracy, validity on real tables with made-up outcomes, and speed.

Usage: outcomes.py [accuracy | nulls | coverage | speed] [runs] [first seed]
"""

import sys
import tempfile
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import OUTCOMES, median_time, outcome_cohort, outcome_folds, print_table
from joblib import Parallel, delayed
from planted import TABLES, Draw
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

import omisig

ESTIMATORS = {
    "classes": omisig.SignatureClassifier,
    "continuous": omisig.SignatureRegressor,
    "survival": omisig.SignatureSurvival,
}
CHANCE = {"classes": 0.5, "continuous": 0, "survival": 0.5}
PEERS = pd.read_csv(OUTCOMES / "peer_scores.tsv", sep="\t", index_col="cohort")


def y_of(sheet, kind):
    if kind == "survival":
        return Surv.from_arrays(sheet["event"] > 0, sheet["time"])
    return sheet["group" if kind == "classes" else "value"].to_numpy()


def answers(model, X, kind):
    return model.predict_proba(X) if kind == "classes" else model.predict(X)


def score(y, found, kind):
    """By the libraries' own metrics."""
    if kind == "survival":
        return concordance_index_censored(y["event"], y["time"], found)[0]
    return roc_auc_score(y, found, multi_class="ovo") if kind == "classes" else r2_score(y, found)


def peer_protocol(name, kind):
    X, sheet = outcome_cohort(name)
    y, subjects, scores = y_of(sheet, kind), sheet.get("subject_id", sheet.index).to_numpy(), []
    for folds in outcome_folds(sheet, kind):
        parts = []
        for train, test in folds:
            model = ESTIMATORS[kind](random_state=0).fit(X.iloc[train], y[train], subjects[train])
            parts.append((y[test], answers(model, X.iloc[test], kind)))
        if kind == "continuous":
            parts = [tuple(map(np.concatenate, zip(*parts, strict=True)))]
        scores += [score(*one, kind) for one in parts]
    return np.mean(scores)


def accuracy(_):
    ours = Parallel(-1)(delayed(peer_protocol)(*one) for one in PEERS["outcome"].items())
    table = PEERS.assign(consensus=ours)[["outcome", "consensus", *PEERS.columns[1:]]]
    for kind, part in table.groupby("outcome", sort=False):
        part = part.drop(columns="outcome").dropna(axis=1)
        part.loc[f"mean, {kind}"] = part.mean()
        print_table(part.reset_index().to_dict("records"))


def run(values, sheet, kind, **options):
    """`omisig.run` with default settings and no drawing."""
    options |= {
        "classes": {"group": "group", "classes": sorted(set(sheet.get("group", [])))},
        "continuous": {"outcome": "value"},
        "survival": {"time": "time", "event": "event"},
    }[kind]
    with tempfile.TemporaryDirectory() as name, patch("omisig.report.Report.files"):
        values.to_csv(table := Path(name, "table.csv"))
        sheet.to_csv(samples := Path(name, "sheet.csv"))
        found = omisig.run(table, samples=samples, out=Path(name, "out"), jobs=1, **options)
        return found.summary


def made_up(kind, driver, rng):
    """Uneven classes, a skewed score, or tied times whose censoring follows the driver too."""
    noisy = driver + rng.normal(size=len(driver))
    if kind == "classes":
        places = np.searchsorted(np.quantile(noisy, [0.45, 0.8]), noisy)
        return {"group": np.array(["a", "b", "c"])[places]}
    if kind == "continuous":
        return {"value": (10 * np.exp(0.35 * noisy)).round()}
    ending, leaving = (
        rng.exponential(24 * np.exp(-driver)),
        rng.exponential(30 * np.exp(0.3 * driver)),
    )
    return {"time": np.ceil(np.minimum(ending, leaving)), "event": 1 * (ending <= leaving)}


def null_run(kind, planted, seed):
    draw = Draw(TABLES[seed % len(TABLES)], seed, 40 if planted == "Three visits" else 100)
    z, batch = draw.rng.normal(size=draw.n), np.arange(draw.n) % 3
    driver, added, columns, options = 0 * z, 0, {}, {}
    if planted == "A batch drives both":
        driver, columns = 0.9 * batch, {"batch": batch}
        added = np.array([draw.effect() for _ in range(3)])[batch]
    elif planted == "A curved covariate drives both":
        driver, columns, options = 0.6 * z + 0.3 * z**2, {"age": 50 + 10 * z}, {"adjust": "age"}
        added = np.outer(z + z**2 / 2, draw.effect())
    study = draw.study(added, **columns)
    values = study.values
    sheet = study.sheet.drop(columns="group").assign(**made_up(kind, driver, draw.rng))
    if planted == "Three visits":
        sheet = pd.concat(
            [sheet.assign(subject=sheet.index).rename(f"{{}}_{n}".format) for n in "abc"]
        )
        values = pd.concat(
            [values * draw.rng.lognormal(0, 0.4 * draw.sd, values.shape) for _ in "abc"]
        )
        values.index = sheet.index
    return run(values, sheet, kind, permutations=19, repeats=1, folds=5, **options)


def nulls(seeds):
    rows, designs = (
        [],
        ("Nothing", "A batch drives both", "A curved covariate drives both", "Three visits"),
    )
    for kind, chance in CHANCE.items():
        for number, planted in enumerate(designs):
            calls = (delayed(null_run)(kind, planted, seed + 1000 * number) for seed in seeds)
            found = pd.DataFrame(Parallel(-1)(calls)).dropna(subset="estimate")
            rows.append(
                {
                    "Outcome": kind,
                    "Planted": planted,
                    "Runs with a figure": len(found),
                    "Estimate": found["estimate"].mean(),
                    "p <= 0.05": (found["permutation_p"] <= 0.05).mean(),
                    "Called a signal": (found["verdict"] == "signal").mean(),
                    "Interval above chance": np.mean(
                        [low > chance for low, _ in found["interval"]]
                    ),
                    "False markers": found["stable_markers"].mean(),
                }
            )
            print(rows[-1], file=sys.stderr, flush=True)
    print_table(rows)


def covers(name, kind, outcome, size, seed):
    """A subsample of a large table. The truth is its model's score on everyone else."""
    (X, sheet), rng = outcome_cohort(name), np.random.default_rng(seed)
    if outcome != "its own":
        markers = X.sample(8, axis=1, random_state=seed)
        driver = ((markers - markers.mean()) / markers.std()).clip(-3, 3).sum(axis=1).to_numpy()
        driver = driver / driver.std() * (outcome == "made up, with a signal")
        sheet = pd.DataFrame(made_up(kind, driver, rng), X.index)
    ours, y = rng.permutation(len(X)) < size, y_of(sheet, kind)
    asked = {} if kind == "survival" else {"outcome": kind}
    found = omisig.evaluate(X[ours], y[ours], **asked, permutations=0, jobs=1, random_state=seed)
    model = ESTIMATORS[kind](random_state=seed).fit(X[ours], y[ours])
    with warnings.catch_warnings(action="ignore"):
        true, (low, high) = score(y[~ours], answers(model, X[~ours], kind), kind), found.interval
        ends = model.predict_interval(X[~ours]) if kind == "continuous" else None
    held = np.nan if ends is None else np.mean((ends[:, 0] <= y[~ours]) & (y[~ours] <= ends[:, 1]))
    return true, found.estimate, low <= true <= high, high - low, held


def coverage(seeds):
    own = {
        "classes": "glioma_histology_3",
        "continuous": "bmi_plasma_qmdiab",
        "survival": "surv_kidney_rppa",
    }
    rows, names = [], ("True", "Estimate", "Coverage", "Width", "Prediction intervals")
    for kind, name in own.items():
        for table, outcome in (
            (name, "its own"),
            ("surv_lung_rppa", "made up, with a signal"),
            ("surv_glioma_rppa", "made up, with none"),
        ):
            found = Parallel(-1)(delayed(covers)(table, kind, outcome, 80, seed) for seed in seeds)
            figures = pd.DataFrame(found, columns=names).mean().dropna()
            rows.append({"Outcome": kind, "Table": table, "Values": outcome, **figures})
            print(rows[-1], file=sys.stderr, flush=True)
    print_table(rows)


def peer_fit(X, y, kind):
    """The tuned linear model and the forest, each at its library's defaults."""
    X = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit_transform(X)
    if kind == "survival":
        path = (
            CoxnetSurvivalAnalysis(l1_ratio=0.5, n_alphas=8, alpha_min_ratio=0.1).fit(X, y).alphas_
        )
        linear = GridSearchCV(
            CoxnetSurvivalAnalysis(l1_ratio=0.5), {"alphas": path[:, None].tolist()}
        )
        return linear.fit(X, y), RandomSurvivalForest(low_memory=True).fit(X, y)
    if kind == "classes":
        return LogisticRegressionCV().fit(X, y), RandomForestClassifier().fit(X, y)
    return RidgeCV(np.geomspace(0.1, 1e5, 10)).fit(X, y), RandomForestRegressor(
        max_features=1 / 3
    ).fit(X, y)


def speed(_):
    rows = []
    for name, kind in PEERS["outcome"].items():
        X, sheet = outcome_cohort(name)
        y, model = y_of(sheet, kind), ESTIMATORS[kind](random_state=0)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            ours = median_time(lambda: model.fit(X, y), 1)[0]  # noqa: B023
            theirs = median_time(lambda: peer_fit(X, y, kind), 0.5)[0]  # noqa: B023
        shape = "{:,} x {:,}".format(*X.shape)
        rows.append(
            {
                "Cohort": name,
                "Table": shape,
                "omisig, s": ours,
                "Peer, s": theirs,
                "Ratio": theirs / ours,
            }
        )
    print_table(rows)


if __name__ == "__main__":
    count, first = (int(one) for one in (sys.argv[2:] + ["40", "0"][len(sys.argv[2:]) :]))
    for part in sys.argv[1:2] or ("accuracy", "nulls", "coverage", "speed"):
        globals()[part](range(first, first + count))
