"""The metrics and permutations of classes and numbers."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import r2_score, roc_auc_score

from omisig.core.confounders import Confounders
from omisig.core.exchange import donors
from omisig.evaluation.folds import plan_folds, plan_one_test
from omisig.evaluation.metrics import measure
from omisig.outcomes import Classes, Continuous, Survival
from omisig.settings import Validation


def driven_by(kind, driver, rng):
    noisy = driver + rng.normal(size=len(driver))
    if kind == "classes":
        return Classes(np.searchsorted([-0.6, 0.6], noisy), names=("a", "b", "c"))
    if kind == "continuous":
        return Continuous(noisy)
    return Survival.of(rng.exponential(np.exp(-driver)), rng.random(len(driver)) < 0.7)


KINDS = ["classes", "continuous", "survival"]


@pytest.mark.parametrize("seed", range(3))
def test_the_classes_auc_is_hand_and_tills(seed):
    rng = np.random.default_rng(seed)
    outcome = Classes(rng.choice(4, 80, p=[0.1, 0.2, 0.3, 0.4]), names=tuple("abcd"))
    scores = outcome.terms + rng.normal(size=(80, 4))
    theirs = roc_auc_score(outcome.values, softmax(scores, axis=1), multi_class="ovo")
    assert measure(plan_one_test(outcome), scores[None]) == pytest.approx(theirs)


@pytest.mark.parametrize("seed", range(3))
def test_r2_pools_the_folds_and_counts_a_subject_once(seed):
    rng = np.random.default_rng(seed)
    values, subjects = rng.normal(size=60), rng.integers(30, size=60)
    scores, plan = (
        values + rng.normal(0.3, 1, (2, 60)),
        plan_folds(Continuous(values, subjects), Validation(repeats=2)),
    )
    once = 1 / np.bincount(subjects)[subjects]
    assert measure(plan, scores) == pytest.approx(
        np.mean([r2_score(values, one, sample_weight=once) for one in scores])
    )


def test_r2_like_for_like_is_that_of_residuals():
    rng = np.random.default_rng(0)
    batch, sex = rng.integers(3, size=80), rng.choice(["f", "m"], 80)
    values = batch + (sex == "f") + rng.normal(size=80)
    scores, terms = values + rng.normal(size=80), np.column_stack([np.eye(3)[batch], sex == "f"])
    left = [one - terms @ np.linalg.lstsq(terms, one)[0] for one in (values, scores)]
    outcome = Continuous(values, None, Confounders({"batch": batch}, {"sex": sex}))
    assert measure(plan_one_test(outcome), scores[None]) == pytest.approx(r2_score(*left))


def test_conditional_permutations_are_as_likely_as_their_likelihood():
    rng, pulls, traits = (
        np.random.default_rng(0),
        np.array([[0], [0.5], [1.0]]),
        np.array([[0], [1.0], [2]]),
    )
    seen = Counter(
        tuple(donors(rng, np.arange(3), np.zeros(3, int), pulls, traits)) for _ in range(1200)
    )
    orders = list(permutations(range(3)))
    wanted = softmax([(pulls * traits[list(one)]).sum() for one in orders])
    np.testing.assert_allclose([seen[one] / 1200 for one in orders], wanted, atol=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_permutations_keep_subjects_folds_and_the_link_to_a_confounder(kind):
    rng = np.random.default_rng(1)
    age, subjects = rng.normal(size=200), np.repeat(np.arange(200), rng.integers(1, 4, 200))
    outcome = replace(driven_by(kind, age, rng).take(subjects), subjects=subjects)
    plan = plan_folds(
        outcome.balanced_for(Confounders({}, {"age": age[subjects]})), Validation(folds=3)
    )
    first = np.unique(subjects, return_index=True)[1]

    def link(one):
        return abs(
            np.corrcoef(one.balanced_for(Confounders()).questions[0].target[first], age)[0, 1]
        )

    drawn = [plan.permuted(number, plan.outcome.balance.leanings).outcome for number in range(10)]
    for one in drawn:
        np.testing.assert_array_equal(one.values, one.values[first][subjects])
        assert (one.values != outcome.values).mean() > 0.2
        for fold in range(3):
            rows = first[plan.assignment[0, first] == fold]
            np.testing.assert_array_equal(
                np.sort(one.values[rows], 0), np.sort(outcome.values[rows], 0)
            )
    assert np.mean(list(map(link, drawn))) == pytest.approx(link(outcome), abs=0.08)
    assert np.mean([link(plan.permuted(number).outcome) for number in range(10)]) < 0.2


def test_a_number_that_changes_between_visits_is_shuffled_among_them():
    visits, subjects = np.tile([0.0, 1, 2], 40), np.repeat(np.arange(40), 3)
    drawn = plan_one_test(Continuous(visits, subjects)).permuted(0).outcome.values
    np.testing.assert_array_equal(np.sort(drawn.reshape(40, 3)).ravel(), visits)
    assert abs(np.corrcoef(drawn, visits)[0, 1]) < 0.3


@pytest.mark.parametrize("kind", KINDS)
def test_a_test_sets_interval_covers(kind):
    rng = np.random.default_rng(0)

    def drawn(size):
        driver = rng.normal(size=size)
        scores = np.outer(driver, [-1, 0, 1]) if kind == "classes" else driver
        plan = plan_one_test(driven_by(kind, driver, rng))
        found = measure(plan, scores[None])
        return found, plan.outcome.interval(found, plan.sizes, cross_validated=False)

    true = drawn(6000)[0]
    low, high = np.array([drawn(60)[1] for _ in range(200)]).T
    assert np.mean((low <= true) & (true <= high)) >= 0.93
    assert np.mean(high - low) < 0.45
