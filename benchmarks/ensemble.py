"""Fit and predict of the efsf recipe on 118 x 228, on one core, beside the same pipeline in peers."""

import sys
from functools import partial

import numpy as np
import sklearn.ensemble
import sklearnex.ensemble
from common import median_time, print_environment, print_table, simulated
from sklearn.metrics import roc_auc_score
from sklearn_efsf import fit_predict
from threadpoolctl import threadpool_limits

import omisig


def ours(X, y, new, seed):
    return omisig.SignatureClassifier("efsf", random_state=seed).fit(X, y).predict_proba(new)[:, 1]


def peer(forest, X, y, new, seed):
    return fit_predict(forest, X.to_numpy(), y, new.to_numpy(), seed)


def main(n_cohorts=12):
    methods = {
        "omisig": ours,
        "scikit-learn": partial(peer, sklearn.ensemble.RandomForestClassifier),
        "scikit-learn-intelex": partial(peer, sklearnex.ensemble.RandomForestClassifier),
    }
    times, aucs = {name: [] for name in methods}, {name: [] for name in methods}
    for seed in range(n_cohorts):
        X, y = simulated(seed, 21 + 200, 97 + 200, effect=0.8)
        training = np.r_[:97, 297:318]
        fitting, new = (X.iloc[training], y[training]), X.drop(X.index[training])
        for name, method in methods.items():
            aucs[name].append(roc_auc_score(np.delete(y, training), method(*fitting, new, seed)))
            times[name].append(median_time(partial(method, *fitting, new[:12], seed), 0.2)[0])
    print_environment("scikit-learn-intelex")
    print_table(
        [
            {
                "Pipeline": name,
                "ms": 1000 * np.median(times[name]),
                "Times omisig's": np.median(times[name]) / np.median(times["omisig"]),
                "AUC": np.mean(aucs[name]),
                "SE of the AUC difference": np.std(np.subtract(aucs[name], aucs["omisig"]))
                / np.sqrt(n_cohorts),
            }
            for name in methods
        ]
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
