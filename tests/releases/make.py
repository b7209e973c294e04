"""Store what a release writes, from simulated data. Run it once, with that release installed.

Usage: make.py FOLDER
"""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import omisig

SMALL = {"n_members": 3, "n_trees": 5}
ADJUSTED = {"adjust": ["storage_days", "site"]}
PLAIN = ("consensus", "ridge", "elastic-net", "plsda", "svm-linear", "svm-rbf", "panel")
# Each model's table and options.
MODELS = {
    **{name: ("raw", {"model": name}) for name in PLAIN},
    "efsf": ("raw", {"model": "efsf", **SMALL}),
    "sparse": ("raw", {"model": "sparse", **SMALL}),
    "efsf-halfmin": ("raw", {"model": "efsf", "imputer": "halfmin", "vote": "weighted", **SMALL}),
    "efsf-em": ("raw", {"model": "efsf", "imputer": "em", "modules": "hierarchical", **SMALL}),
    "efsf-svd": ("raw", {"model": "efsf", "imputer": "svd", "member": "svm", **SMALL}),
    "efsf-sparse": ("raw", {"model": "efsf", "imputer": "sparse", "modules": "none", **SMALL}),
    "adjusted": ("raw", {"model": "ridge", **ADJUSTED}),
    "adjusted-on-controls": ("raw", {"model": "ridge", "adjust_on": "controls", **ADJUSTED}),
    **{
        name: ("raw", {"model": "ridge", "normalise": name})
        for name in ("pqn", "median", "quantile", "library")
    },
    "counts": ("counts", {"model": "ridge"}),
    "counts-pqn": ("counts", {"model": "ridge", "normalise": "pqn"}),
    "signed": ("signed", {"model": "ridge"}),
    "logged": ("logged", {"model": "ridge"}),
}
LABELS = {"samples": "samples.csv", "group": "group", "case": "depressed", "control": "control"}
QUICK = {"folds": 3, "repeats": 1}


def write_inputs():
    cohort = omisig.simulate_cohort(24, 16, 0, 0, 24, effect=1.5, missing=0.04, random_state=0)
    raw, samples = cohort.values.round(1), cohort.samples.drop(columns="subject")
    raw.iloc[::7, 3] = 0
    samples["site"] = ["north", "south"] * 20
    counts = (raw.fillna(0) / 3000).round()
    tables = {
        "raw": raw,
        "counts": counts,
        "signed": (raw - raw.quantile(0.05)).round(1),
        "logged": np.log2(cohort.values).round(3),
        "first": raw.iloc[:, :12],
        "second": counts.iloc[4:, 12:],
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv")
    samples.to_csv("samples.csv")

    rng = np.random.default_rng(0)
    pools = raw.median().to_numpy() * rng.lognormal(0, 0.03, (10, 24))
    pools = pd.DataFrame(pools, [f"QC{number}" for number in range(10)], raw.columns)
    run = pd.concat([raw, pools]).rename_axis("sample_id")
    order = np.r_[rng.permutation(40), np.linspace(-0.5, 39.5, 10)].argsort().argsort() + 1
    drifted = (run * np.exp(np.outer(order / 50, rng.normal(0, 0.5, 24)))).round(1)
    drifted.assign(group=samples["group"], injection_order=order).to_csv("injections.csv")
    return samples


def predict(model, name, *tables, **options):
    found = omisig.predict(model, *tables, out="scratch/p.csv", **options).table
    return found.set_index("sample_id")["probability"].rename(name)


def main():
    samples, predictions = write_inputs(), []
    Path("models").mkdir()
    training = np.arange(40) % 4 > 0
    for name, (table, options) in MODELS.items():
        X = pd.read_csv(f"{table}.csv", index_col=0).join(samples[options.get("adjust", [])])
        model = omisig.SignatureClassifier(**options, random_state=0)
        model.fit(X[training], (samples["group"] == "depressed")[training])
        omisig.save_model(model, f"models/{name}.omisig")
        predictions.append(pd.Series(model.predict_proba(X)[:, 1], X.index, name=f"{name} {table}"))

    options = {**LABELS, **QUICK, **ADJUSTED, "site": "site"}
    omisig.run("raw.csv", out=".", permutations=9, **options)
    for name in ("model", "panel"):
        shutil.copy(f"{name}.omisig", f"models/run-{name}.omisig")
        predictions.append(predict(f"{name}.omisig", f"run-{name} raw", "raw.csv", **LABELS))
    keep_results(Path(), Path("run"))
    omisig.compare("raw.csv", out=".", grid={"keep": [3, 6]}, **LABELS, **QUICK, **SMALL)
    keep_results(Path(), Path("compare"))

    quick = {**QUICK, "permutations": 0, "out": "scratch/run"}
    for model in ("consensus", "sparse"):
        omisig.run("first.csv", "second.csv", model=model, **LABELS, **quick, **SMALL)
        path = shutil.copy("scratch/run/model.omisig", f"models/blocks-{model}.omisig")
        predictions.append(predict(path, f"blocks-{model} first second", "first.csv", "second.csv"))
    omisig.run("injections.csv", model="ridge", **(LABELS | {"samples": None}), **quick)
    path = shutil.copy("scratch/run/model.omisig", "models/drift.omisig")
    predictions.append(predict(path, "drift injections", "injections.csv"))
    pd.concat(predictions, axis=1).to_csv("probabilities.csv", float_format="%.12g")
    shutil.rmtree("scratch")


def keep_results(folder, destination):
    """Without the page, the figures and the tables, which results.zip rebuilds."""
    destination.mkdir()
    # Written beside its inputs, a study file has relative paths. It stays there.
    (folder / "study.toml").rename(f"{destination.name}.toml")
    for name in ("figures", "tables"):
        shutil.rmtree(folder / name)
    for name in ("report.html", "tables.xlsx", "network.graphml"):
        (folder / name).unlink(missing_ok=True)
    kept = ("results.zip", "summary.json", "markers.csv", "predictions.csv", "grid.csv")
    for name in (*kept, "model.omisig", "panel.omisig", ".omisig-files.json"):
        if (folder / name).exists():
            (folder / name).rename(destination / name)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    main()
