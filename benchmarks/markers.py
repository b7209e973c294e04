"""Stable markers on simulated cohorts of 21 / 97: false selections, and power beside ipss."""

import sys
import warnings

import numpy as np
from common import print_environment, print_table
from ipss import ipss
from joblib import Parallel, delayed

import omisig

BOUNDS = (0.05, 0.1, 0.3, 1, 3, 10)
FALSE_SELECTIONS = (0.1, 0.5, 1)


def planted(kind, seed):
    """16 markers shifted by 1 SD: in four whole modules, or each on its own."""
    effect = 1.0 if kind == "modules" else 0.0
    cohort = omisig.simulate_cohort(97, 21, 0, 0, effect=effect, missing=0, random_state=seed)
    X, y = np.log2(cohort.values), (cohort.samples["group"] == "depressed").to_numpy()
    is_marker = X.columns.isin(cohort.markers)
    if kind == "scattered":
        is_marker = np.random.default_rng(seed).permutation(228) < 16
        X += np.outer(y, is_marker * X.std())
    return (X - X.mean()) / X.std(), y, is_marker


def selections(kind, seed):
    """For each method, the true and false selections as its bound is relaxed."""
    X, y, is_marker = planted(kind, seed)
    chosen = {"omisig": []}
    for bound in BOUNDS:
        markers = omisig.signature_of(X, y, false_selections=bound).markers.set_index("feature")
        chosen["omisig"].append(markers.loc[X.columns, "stable"].to_numpy())
    for selector in ("gb", "l1"):
        with warnings.catch_warnings(action="ignore"):
            scores = ipss(X.to_numpy(), 1 * y, selector=selector)["efp_scores"]
        scores = np.array([scores[feature] for feature in range(len(is_marker))])
        chosen[f"ipss, {selector}"] = scores <= np.geomspace(0.01, 20, 40)[:, None]
    return {
        name: np.array(sets) @ np.column_stack([is_marker / 16, ~is_marker])
        for name, sets in chosen.items()
    }


def main(n_cohorts=40):
    power, bounds = [], []
    for kind in ("modules", "scattered"):
        found = Parallel(-1)(delayed(selections)(kind, seed) for seed in range(n_cohorts))
        for name in found[0]:
            true, false = np.mean([one[name] for one in found], axis=0).T
            at = {
                f"Power at {n} false": np.interp(n, [0, *false], [0, *true])
                for n in FALSE_SELECTIONS
            }
            power.append({"Markers": kind, "Method": name, **at})
            if name == "omisig":
                bounds.append(
                    {
                        "Markers": kind,
                        **{f"Bound {b}": n for b, n in zip(BOUNDS, false, strict=True)},
                    }
                )
    print_environment("ipss")
    print_table(bounds)
    print_table(power)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
