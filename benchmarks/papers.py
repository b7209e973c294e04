"""What the papers' recipes score on the real cohorts, with everything fitted in the folds."""

import numpy as np
from common import manifest, print_table, real_cohort

import omisig

RECIPES = {
    "efsf": {"model": "efsf"},
    "efsf, SVMs": {"model": "efsf", "member": "svm"},
    "efsf, no modules": {"model": "efsf", "modules": "none"},
    "sparse": {"model": "sparse"},
    "sparse, SVMs": {"model": "sparse", "member": "svm"},
}


def main():
    rows = []
    # ibs_mars is left out: its samples repeat subjects.
    for name in (name for name in manifest() if name != "ibs_mars"):
        X, y = real_cohort(name)
        row = {
            "Cohort": name,
            "Cases / controls": f"{y.sum()} / {(~y).sum()}",
            "Features": X.shape[1],
        }
        for label, options in RECIPES.items():
            row[label] = omisig.evaluate(X, y, permutations=0, folds=5, repeats=3, **options).auc
        rows.append(row)
    means = {label: np.mean([row[label] for row in rows]) for label in RECIPES}
    print_table([*rows, {"Cohort": "mean", **means}])


if __name__ == "__main__":
    main()
