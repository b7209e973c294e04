"""Do the interval, the p-value, the stable markers and the pathway tests keep their promises?

Usage: validity.py [coverage | gain | null | pathways] [cohorts]
"""

import sys

import numpy as np
import pandas as pd
from common import COHORTS, print_table, simulated
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import omisig
from omisig.evaluation.bootstrap import paired_gain
from omisig.markers.signature import signature_of
from omisig.pathways.enrichment import enrich
from omisig.pathways.identifiers import identify
from omisig.pathways.sets import annotated_sets, matched_sets, read_gmt

# Cases, controls and the markers' shift.
DESIGNS = (
    *((21, 97, effect) for effect in (0, 0.6, 0.95)),
    *((10, 10, effect) for effect in (0, 1.2)),
    (60, 60, 0.7),
    (400, 400, 0.6),
)


def evaluated(seed, cases, controls, effect, **options):
    """A cohort's evaluation, and its final model's probabilities for new subjects, with labels."""
    X, y = simulated(seed, cases + 1500, controls + 1500, effect=effect)
    ours = np.r_[np.flatnonzero(~y)[:controls], np.flatnonzero(y)[:cases]]
    options["random_state"] = seed
    result = omisig.evaluate(X.iloc[ours], y[ours], permutations=0, jobs=1, **options)
    model = omisig.SignatureClassifier(**options).fit(X.iloc[ours], y[ours])
    return result, np.delete(y, ours), model.predict_proba(X.drop(X.index[ours]))[:, 1]


def cover(seed, cases, controls, effect):
    result, truth, probability = evaluated(seed, cases, controls, effect)
    weights = np.where(truth, cases, controls)
    gap = np.average(probability - truth, weights=weights)
    return roc_auc_score(truth, probability), result.auc, *result.auc_interval, gap


def coverage(n_cohorts):
    rows = []
    for number, design in enumerate(DESIGNS):
        seeds = range(10_000 + 1000 * number, 10_000 + 1000 * number + n_cohorts)
        found = Parallel(-1)(delayed(cover)(seed, *design) for seed in seeds)
        true, estimate, low, high, gap = np.transpose(found)
        errors = np.sort(estimate - true)
        inside = int(np.ceil(0.95 * n_cohorts))
        narrowest = (errors[inside - 1 :] - errors[: n_cohorts - inside + 1]).min()
        rows.append(
            {
                "Cases / controls": "{} / {}".format(*design),
                "True AUC": true.mean(),
                "Estimate": estimate.mean(),
                "Coverage": np.mean((low <= true) & (true <= high)),
                "Mean width": np.mean(high - low),
                "Narrowest fixed width": narrowest,
                "Ratio": np.mean(high - low) / narrowest,
                "Mean probability less share of cases": gap.mean(),
            }
        )
    print_table(rows)


def cover_gain(seed, design):
    models = {}, {"model": "efsf"}, {"model": "panel", "keep": 1}
    (ours, *new), *others = (evaluated(seed, *design, **options) for options in models)
    covered = []
    for theirs, *their_new in others:
        _, low, high = paired_gain(ours.plan, ours.scores, theirs.scores)
        covered.append(low <= roc_auc_score(*new) - roc_auc_score(*their_new) <= high)
    return covered


def gain(n_cohorts):
    rows = []
    for number, design in enumerate(DESIGNS[:3]):
        seeds = range(20_000 + 1000 * number, 20_000 + 1000 * number + n_cohorts)
        efsf, single = np.mean(Parallel(-1)(delayed(cover_gain)(one, design) for one in seeds), 0)
        rows.append({"Shift, SD": design[2], "Over efsf": efsf, "Over the best marker": single})
    print_table(rows)


def null_run(seed, repeated, confounded):
    design = {"samples_per_subject": 2 if repeated else 1, "storage_gap": 40 * confounded}
    cohort = omisig.simulate_cohort(97, 21, 0, 0, effect=0, random_state=seed, **design)
    X, y = cohort.values, (cohort.samples["group"] == "depressed").to_numpy()
    options = {"subjects": cohort.samples["subject"] if repeated else None, "random_state": seed}
    if confounded:
        X, options["adjust"] = X.assign(days=cohort.samples["storage_days"]), ["days"]
    result = omisig.evaluate(X, y, permutations=19, folds=5, repeats=1, jobs=1, **options)
    no_marker = not signature_of(X, y, **options).markers["stable"].any()
    return result.auc, result.permutation_p <= 0.05, no_marker


def null(n_cohorts):
    rows = []
    for number, (repeated, confounded) in enumerate(np.ndindex(2, 2)):
        seeds = range(1000 * number, 1000 * number + n_cohorts)
        found = Parallel(-1)(delayed(null_run)(seed, repeated, confounded) for seed in seeds)
        design = {"Samples per subject": 1 + repeated, "Adjusted confounder": bool(confounded)}
        names = ("AUC", "p <= 0.05", "No stable marker")
        rows.append(design | dict(zip(names, np.mean(found, axis=0), strict=True)))
    print_table(rows)


def shuffled_pathways(X, y, sets, seed):
    signature = signature_of(X, np.random.default_rng(seed).permutation(y), random_state=seed)
    markers = signature.markers.set_index("feature")
    table = enrich(sets, markers, signature.contrasts, signature.logged, seed)
    return (table[["rank_q", "over_representation_q"]] < 0.05).any().to_numpy()


def pathways(n_shuffles):
    folder = COHORTS / "qmdiab"
    files = ("features_plasma.csv.gz", "samples.csv", "annotations.csv")
    cohort = omisig.read_cohort(*(folder / name for name in files))
    members = read_gmt(COHORTS.parent / "pathways" / "wikipathways_hmdb.gmt")
    matched = matched_sets("WikiPathways", members, identify(cohort.annotations).keys)
    sets, y = (
        pd.concat([annotated_sets(cohort.annotations), matched]),
        cohort.samples["group"] == "T2D",
    )
    calls = (delayed(shuffled_pathways)(cohort.values, y, sets, seed) for seed in range(n_shuffles))
    found = np.array(Parallel(-1)(calls))
    names = ("Rank test", "Over-representation")
    print_table(
        [dict(zip(names, found.mean(axis=0), strict=True), Either=found.any(axis=1).mean())]
    )


if __name__ == "__main__":
    size = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    for name in sys.argv[1:2] or ("coverage", "gain", "null", "pathways"):
        globals()[name](size)
