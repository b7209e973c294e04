"""Several blocks, with 30% of subject-blocks hidden: prediction, and the modules beside MOFA's."""

import contextlib
import io
import sys
import warnings

import numpy as np
import pandas as pd
from common import print_environment, print_table, real_cohort, timed
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import omisig

COHORTS = ("qmdiab", "ssi_stabl", "breast_tcga")


def real_blocks(name):
    X, y = real_cohort(name)
    return X.set_axis(X.columns.str.split(":", n=1, expand=True), axis=1), y


def hide(X, seed):
    """Each subject keeps one of their blocks for certain."""
    rng, blocks = np.random.default_rng(seed), X.columns.unique(0)
    has = np.column_stack([X[block].notna().any(axis=1) for block in blocks])
    safe = (rng.random(has.shape) * has).argmax(axis=1)[:, None] == np.arange(len(blocks))
    hidden = (rng.random(has.shape) < 0.3 * has.sum() / (has & ~safe).sum()) & ~safe
    return X.mask(hidden[:, blocks.get_indexer(X.columns.get_level_values(0))])


def prediction(n_seeds=8):
    def flat(X):
        return X.set_axis(X.columns.map(":".join), axis=1)

    rows = []
    for name in COHORTS:
        whole, y = real_blocks(name)
        aucs = []
        for seed in range(n_seeds):
            X, model = hide(whole, seed), omisig.SignatureClassifier(random_state=seed)
            complete = np.all(
                [X[block].notna().any(axis=1) for block in X.columns.unique(0)], axis=0
            )
            imputing = omisig.SignatureClassifier(imputer="mean", random_state=seed)
            for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
                few = train[complete[train]]
                scores = [
                    model.fit(X.iloc[train], y[train]).decision_function(X.iloc[test]),
                    model.fit(X.iloc[few], y[few]).decision_function(X.iloc[test])
                    if min(y[few].sum(), (~y[few]).sum()) >= 3
                    else np.zeros(len(test)),
                    imputing.fit(flat(X).iloc[train], y[train]).decision_function(
                        flat(X).iloc[test]
                    ),
                ]
                aucs.append([roc_auc_score(y[test], one) for one in scores])
        names = ("Blocks", "Complete cases only", "Concatenated and imputed")
        rows.append({"Cohort": name, **dict(zip(names, np.mean(aucs, axis=0), strict=True))})
    print_table([*rows, {"Cohort": "mean", **pd.DataFrame(rows)[list(names)].mean()}])


def mofa(X, n_factors):
    from mofapy2.run.entry_point import entry_point

    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        model = entry_point()
        model.set_data_options(center_groups=False)
        model.set_data_matrix([[X[block].to_numpy(copy=True)] for block in X.columns.unique(0)])
        model.set_model_options(factors=n_factors)
        model.set_train_options(convergence_mode="fast", seed=0, quiet=True)
        model.build()
        model.run()
    nodes = model.model.nodes
    return nodes["Z"].getExpectation() @ np.vstack(nodes["W"].getExpectation()).T


def ours(X, n_factors):
    return omisig.SparseCodingImputer(n_factors, random_state=0).fit_transform(X)


def modules():
    tables = {name: real_blocks(name)[0] for name in COHORTS}
    tables["simulated"] = pd.concat(
        omisig.simulate_blocks(200, (100, 400, 1000), 5, random_state=0).tables, axis=1
    )
    ours(tables["simulated"], 3)
    rows = []
    for name, whole in tables.items():
        whole = whole.loc[:, whole.std() > 0]
        X = hide(whole, 0).loc[:, lambda table: table.std() > 0]
        truth, X = ((one[X.columns] - X.mean()) / X.std() for one in (whole, X))
        hidden = (X.isna() & truth.notna()).to_numpy()
        row = {"Cohort": name}
        for label, method in ("omisig", ours), ("MOFA", mofa):
            row[f"{label}, s"], rebuilt = timed(method, X, 15)
            errors = ((rebuilt - truth.to_numpy()) ** 2)[hidden].sum()
            row[f"{label}, R²"] = 1 - errors / (truth.to_numpy() ** 2)[hidden].sum()
        rows.append(row | {"Ratio": row["MOFA, s"] / row["omisig, s"]})
    print_environment("mofapy2")
    print_table(rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in sys.argv[1:] or ("prediction", "modules"):
            globals()[name]()
