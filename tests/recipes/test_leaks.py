"""Nothing may flow from a held-out sample into a fit, or from one scored sample to another."""

from functools import partial
from typing import get_args

import numpy as np
import pytest
from cohorts import two_groups

import omisig
from omisig.core.confounders import Confounders
from omisig.core.matrix import Matrix
from omisig.estimators.inputs import to_matrix
from omisig.evaluation.cross_validation import Candidate, _score_fold, fit_in_fold
from omisig.evaluation.folds import plan_folds
from omisig.outcomes import Classes, Continuous, Survival, TwoGroups
from omisig.recipes import build, serves
from omisig.settings import Model, Recipe, Validation
from omisig.storage.model_tree import encode

RECIPES = [
    {"model": "efsf"},
    {"model": "efsf", "imputer": "halfmin", "selector": "stability", "adjust_on": "controls"},
    {"model": "efsf", "imputer": "em", "modules": "hierarchical", "member": "svm", "keep": "auto"},
    {
        "model": "efsf",
        "normalise": "quantile",
        "imputer": "svd",
        "modules": "none",
        "selector": "t",
        "vote": "weighted",
    },
    *({"model": name} for name in get_args(Model) if name != "efsf"),
    {"model": "efsf", "normalise": "pqn", "imputer": "sparse", "keep": "all", "replace": True},
]
COMMON = {"adjust": ["storage_days", "site"], "n_members": 5, "n_trees": 20}


def table(seed=0):
    cohort, X, y = two_groups(seed, features=56, missing=0.1)
    X.loc[y] *= 1.5
    X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.03, 0.0)
    return X.assign(storage_days=cohort.samples["storage_days"], site=list("abc") * 15), y


def everything_fitted(fitted):
    arrays = {}
    document = encode([*fitted.stage.operations, fitted.scorer], arrays)
    return document, {name: array.tobytes() for name, array in arrays.items()}


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_held_out_values_and_labels_change_nothing_fitted(options):
    X, y = table()
    data = to_matrix(X, COMMON["adjust"])
    fold = plan_folds(TwoGroups(y), Validation(folds=3)).folds[0]
    candidates = [Candidate(partial(build, Recipe(**options, **COMMON)), detailed=True)]

    def tampered(rows):
        values, labels = data.values.copy(), y.copy()
        covariates = {name: column.copy() for name, column in data.covariates.items()}
        values[rows], labels[rows] = -7 * values[rows, ::-1], ~y[rows]
        covariates["storage_days"][rows], covariates["site"][rows] = 1e4, "z"
        batches = {
            "batch": np.where(np.isin(np.arange(45), rows), 7, np.arange(45) % 7 < 2 + 3 * y)
        }
        confounders = Confounders(batches, covariates)
        return Matrix(values, covariates), TwoGroups(labels, None, confounders), fold, candidates

    def fitted(rows):
        return everything_fitted(next(fit_in_fold(*tampered(rows))))

    assert fitted(fold.test) == fitted([])
    assert fitted(fold.train[:1]) != fitted([])
    before, after = (_score_fold(*tampered(rows))[0] for rows in ([], fold.test[1:]))
    assert after["answers"][0] == pytest.approx(before["answers"][0], abs=1e-12)


def outcome_of(kind, numbers):
    if kind is Classes:
        return Classes(numbers.astype(int) % 3, names=("a", "b", "c"))
    return Continuous(numbers) if kind is Continuous else Survival.of(numbers, numbers % 1 < 0.7, 5)


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        (kind, model)
        for kind in (Classes, Continuous, Survival)
        for model in get_args(Model)
        if serves(model, kind)
    ],
)
def test_held_out_values_and_outcomes_of_any_kind_change_nothing_fitted(kind, model):
    X, y = table()
    data, numbers = (
        to_matrix(X, COMMON["adjust"]),
        np.random.default_rng(0).uniform(1, 7, 45) + 3 * y,
    )
    fold = plan_folds(outcome_of(kind, numbers), Validation(folds=3)).folds[0]
    candidates = [Candidate(partial(build, Recipe(model=model, **COMMON)), detailed=True)]

    def fitted(rows):
        values, changed = data.values.copy(), numbers.copy()
        values[rows], changed[rows] = 7 * values[rows, ::-1], 1.5 + numbers[rows]
        outcome = outcome_of(kind, changed).balanced_for(Confounders({}, data.covariates))
        fit = next(fit_in_fold(data.with_values(values), outcome, fold, candidates))
        calibration = fit.stage.outcome.calibrate(fit.held_out_scores())
        return everything_fitted(fit), calibration(fit.scorer(fit.stage.train.values)).tobytes()

    assert fitted(fold.test) == fitted([])
    assert fitted(fold.train[:1]) != fitted([])


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_a_sample_scores_the_same_alone_in_a_batch_and_after_saving(options, tmp_path):
    everyone, labels = table()
    X, y, new = everyone[::2], labels[::2], everyone[1::2]
    model = omisig.SignatureClassifier(**options, **COMMON, random_state=0).fit(X, y)
    together = model.predict_proba(new)
    alone = [model.predict_proba(new.iloc[[row]])[0] for row in range(len(new))]
    np.testing.assert_allclose(alone, together, atol=1e-12, rtol=0)
    omisig.save_model(model, tmp_path / "model.omisig")
    loaded = omisig.load_model(tmp_path / "model.omisig")
    np.testing.assert_array_equal(loaded.predict_proba(new), together)
    np.testing.assert_array_equal(loaded.predict(new), model.predict(new))


@pytest.mark.parametrize("model", ["consensus", "efsf", "sparse"])
def test_shuffled_labels_of_a_real_cohort_score_at_chance(shared, model):
    folder = shared / "cohorts" / "depression_menopause"
    cohort = omisig.read_cohort(folder / "features.csv.gz", folder / "samples.csv")
    y, rng = (cohort.samples["group"] == "depression").to_numpy(), np.random.default_rng(0)
    quick = {"permutations": 0, "repeats": 1, "folds": 5}
    aucs = [
        omisig.evaluate(cohort.values, rng.permutation(y), model, **quick).auc for _ in range(20)
    ]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("model", ["consensus", "efsf", "sparse"])
def test_storage_time_alone_scores_near_chance_once_adjusted(model):
    aucs = []
    for seed in range(10):
        cohort, X, y = two_groups(seed, 21, 97, 228, effect=0, storage_gap=40)
        run = partial(omisig.evaluate, y=y, model=model, permutations=0, repeats=1, folds=5)
        stored = X.assign(days=cohort.samples["storage_days"])
        aucs.append([run(X).auc, run(stored, adjust="days").auc])
    plain, adjusted = np.mean(aucs, axis=0)
    assert plain > 0.78
    assert adjusted == pytest.approx(0.5, abs=0.08)


def test_repeated_samples_of_a_subject_give_no_signal():
    aucs = []
    for seed in range(6):
        cohort, X, y = two_groups(seed, 20, 20, effect=0, samples_per_subject=4)
        run = partial(omisig.evaluate, X, y, "efsf", permutations=0, repeats=1, folds=5)
        aucs.append([run().auc, run(subjects=cohort.samples["subject"]).auc])
    by_sample, by_subject = np.mean(aucs, axis=0)
    assert by_sample > 0.8
    assert by_subject == pytest.approx(0.5, abs=0.1)
