from functools import partial

import numpy as np
import pytest
from cohorts import groups, two_groups
from sklearn import metrics

import omisig
from omisig.core.auc import roc_auc
from omisig.estimators.inputs import to_matrix
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.metrics import by_repeat
from omisig.evaluation.permutation import leanings
from omisig.execution.runner import Runner
from omisig.outcomes import auc_intervals as intervals
from omisig.recipes import build
from omisig.settings import Recipe, Validation

SMALL = {"n_members": 5, "n_trees": 20}


@pytest.mark.parametrize("seed", range(5))
def test_auc_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y, scores, weights = rng.random(60) < 0.3, rng.normal(size=60).round(1), rng.random(60)
    expected = metrics.roc_auc_score(y, scores, sample_weight=weights)
    assert roc_auc(y, scores, weights) == pytest.approx(expected)


def random_design(seed):
    """Subjects with one to four samples, a few of them in both groups."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(30), rng.integers(1, 5, 30))
    y = (subjects < rng.integers(3, 12)) | ((subjects > 26) & (rng.random(len(subjects)) < 0.5))
    return y, subjects, subjects % 2


@pytest.mark.parametrize("seed", range(20))
def test_folds_keep_subjects_whole_and_hold_both_groups(seed):
    y, subjects, strata = random_design(seed)
    plan = plan_folds(groups(y, subjects, strata), Validation(seed=seed, repeats=2))
    assert plan.n_folds == min(10, len(set(subjects[y])))
    for fold in plan.folds:
        assert not set(subjects[fold.train]) & set(subjects[fold.test])
        assert set(y[fold.test]) == {True, False}
    assert (np.bincount(np.concatenate([fold.test for fold in plan.folds])) == 2).all()


@pytest.mark.parametrize("seed", range(10))
def test_permutations_move_whole_subjects_within_folds_and_strata(seed):
    y, subjects, strata = random_design(seed)
    plan = plan_folds(groups(y, subjects, strata), Validation(folds=3))
    permuted = plan.permuted(seed).outcome.is_case

    def case_shares(labels, rows):
        return sorted(labels[subjects == subject].mean() for subject in set(subjects[rows]))

    assert (permuted != y).any()
    for cell in range(6):
        rows = 2 * plan.assignment[0] + strata == cell
        assert case_shares(permuted, rows) == case_shares(y, rows)


def test_figures_agree_with_scikit_learn():
    _, X, y = two_groups()
    result = omisig.evaluate(X, y, "efsf", permutations=0, repeats=2, folds=4, **SMALL)
    folds = result.plan.folds
    aucs = [metrics.roc_auc_score(y[f.test], result.scores[f.repeat, f.test]) for f in folds]
    truth, called = np.tile(y, 2), result.scores.ravel() > 0
    assert result.auc == pytest.approx(np.mean(aucs))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, called))
    assert result.sensitivity == pytest.approx(metrics.recall_score(truth, called))
    assert result.specificity == pytest.approx(metrics.recall_score(~truth, ~called))
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, called))
    assert result.majority_accuracy == pytest.approx(2 / 3)
    assert result.single_undersample.auc < result.auc
    assert result.permutation_p is None


@pytest.mark.parametrize("adjust_on", ["groups", "all", "controls"])
@pytest.mark.parametrize("model", ["efsf", "consensus"])
def test_a_permutation_equals_refitting_everything_from_the_raw_table(adjust_on, model):
    cohort, X, y = two_groups(effect=2, features=60)
    X = X.assign(days=cohort.samples["storage_days"])
    options = {"model": model, "adjust": ["days"], "adjust_on": adjust_on, **SMALL}
    result = omisig.evaluate(X, y, permutations=9, repeats=1, folds=3, **options)
    candidate = Candidate(partial(build, Recipe(**options)))
    log_odds = leanings(to_matrix(X, ["days"]), result.plan.outcome)
    for number, found in enumerate(result.permutation.null):
        plan = result.plan.permuted(number, log_odds)
        (outcome,) = cross_validate(to_matrix(X, ["days"]), plan, [candidate], Runner(1))
        assert found == pytest.approx(by_repeat(plan, outcome.scores)[0])
    assert result.permutation_p == 1 / 10


def test_a_null_result_stops_the_permutations_early():
    _, X, y = two_groups(effect=0)
    test = omisig.evaluate(X, y, "efsf", permutations=999, repeats=1, folds=3, **SMALL).permutation
    assert (test.null >= test.observed - 1e-12).sum() == 20
    assert test.p == 20 / len(test.null)


def test_results_do_not_depend_on_the_number_of_jobs():
    _, X, y = two_groups()
    one, three = (omisig.evaluate(X, y, permutations=5, folds=3, jobs=jobs) for jobs in (1, 3))
    np.testing.assert_array_equal(one.probabilities, three.probabilities)
    np.testing.assert_array_equal(one.permutation.null, three.permutation.null)


def test_the_case_label_can_be_named():
    cohort, X, y = two_groups()
    run = partial(omisig.evaluate, X, model="efsf", permutations=0, repeats=1, **SMALL)
    assert run(np.where(y, "case", "control"), case="case").sensitivity == run(y).sensitivity
    with pytest.raises(omisig.InputError, match="another order"):
        run(cohort.samples["group"].iloc[::-1])


def test_tiny_groups_are_refused():
    _, X, y = two_groups(cases=2)
    with pytest.raises(omisig.InputError, match="2 cases"):
        omisig.evaluate(X, y)


@pytest.mark.parametrize("shift", [0, 1, 2.5])
def test_auc_variance_and_interval_agree_with_simulation(shift):
    rng, y = np.random.default_rng(0), np.arange(60) < 15
    aucs = np.array([roc_auc(y, rng.normal(size=60) + shift * y) for _ in range(3000)])
    assert intervals.auc_variance(aucs.mean(), intervals.plain_sizes(15, 45)) == pytest.approx(
        aucs.var(), rel=0.1
    )
    low, high = np.transpose(
        [intervals.independent_interval(auc, intervals.plain_sizes(15, 45)) for auc in aucs[:500]]
    )
    assert 0.93 < np.mean((low <= aucs.mean()) & (aucs.mean() <= high)) < 0.985


@pytest.mark.parametrize("size", [100, 1000, 30_000])
@pytest.mark.parametrize("true", [0.6, 0.8, 0.95])
def test_the_interval_covers_where_more_subjects_no_longer_help(size, true):
    error = np.sqrt(intervals.auc_variance(true, intervals.plain_sizes(size, size)))
    aucs = np.random.default_rng(0).normal(true, error, 300).clip(0, 1)
    low, high = np.transpose(
        [intervals.cross_validated_interval(auc, intervals.plain_sizes(size, size)) for auc in aucs]
    )
    assert np.mean((low <= true) & (true <= high)) > 0.92


def test_a_perfect_auc_still_has_an_interval():
    low, high = intervals.cross_validated_interval(1.0, intervals.plain_sizes(10, 10))
    assert 0.6 < low < 0.95
    assert high == 1


def test_a_wide_table_gets_the_same_permutations_with_less_kept(monkeypatch):
    _, X, y = two_groups(effect=2, features=60)
    run = partial(omisig.evaluate, X, y, "ridge", permutations=60, repeats=1, folds=3)
    expected = run().permutation.null
    monkeypatch.setattr("omisig.evaluation.prepared._BRANCH_UP_TO_CELLS", 0)
    np.testing.assert_array_equal(run().permutation.null, expected)
