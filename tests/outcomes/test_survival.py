"""Against scikit-survival and SciPy, on times with many ties."""

import numpy as np
import pytest
from scipy import stats
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis as Cox

from omisig.core.confounders import Confounders
from omisig.core.survival import RiskSets, kaplan_meier
from omisig.evaluation.folds import plan_one_test
from omisig.evaluation.horizon import auc_at_horizon
from omisig.evaluation.metrics import measure
from omisig.outcomes import Survival

SEEDS = range(4)


def tied(seed, size=90):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, 3))
    time = np.ceil(rng.exponential(6 * np.exp(-X @ [0.8, -0.4, 0])))
    event = rng.random(size) < 0.7
    return X, time, event, np.array(list(zip(event, time, strict=True)), "?,f8")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cox_fit_is_efrons(seed):
    X, time, event, y = tied(seed)
    np.testing.assert_allclose(
        RiskSets.of(time, event).cox(X), Cox(ties="efron").fit(X, y).coef_, atol=1e-6
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_each_features_own_fit_leaves_out_its_gaps(seed):
    X, time, event, y = tied(seed)
    X[::7, 1] = np.nan
    slopes, _ = RiskSets.of(time, event).cox_of_each(X, np.zeros(len(X)))
    for slope, column in zip(slopes, X.T, strict=True):
        known = np.isfinite(column)
        assert slope == pytest.approx(
            Cox(ties="efron").fit(column[known, None], y[known]).coef_[0], abs=1e-5
        )


def test_two_equal_strata_halve_the_variance():
    X, time, event, _ = tied(0)
    once = RiskSets.of(time, event).cox_of_each(X, np.zeros(len(X)))
    strata = np.repeat([0, 1], len(X))
    both = RiskSets.of(np.r_[time, 3 * time], np.tile(event, 2), strata=strata)
    twice = both.cox_of_each(np.vstack([X, X + 5]), np.zeros(2 * len(X)))
    np.testing.assert_allclose(twice, [once[0], once[1] / np.sqrt(2)], atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_baseline_is_breslows(seed):
    X, time, event, y = tied(seed)
    cox = Cox().fit(X, y)
    ours = RiskSets.of(time, event).cumulative_hazard(X @ cox.coef_)
    np.testing.assert_allclose(ours, cox.cum_baseline_hazard_(time))


@pytest.mark.parametrize("seed", SEEDS)
def test_c_is_harrells_with_tied_times_and_scores(seed):
    X, time, event, _ = tied(seed)
    scores = X[:, 0].round()
    ours = measure(plan_one_test(Survival.of(time, event)), scores[None])
    assert ours == pytest.approx(metrics.concordance_index_censored(event, time, scores)[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_auc_at_the_horizon_is_unos(seed):
    X, time, event, y = tied(seed)
    time[time.argmax()], event[time.argmax()] = time.max() + 1, True
    y["f0"], y["f1"], scores = event, time, X[:, 0].round(1)
    ours = auc_at_horizon(
        plan_one_test(Survival.of(time, event, 5)), scores[None], cross_validated=False
    )
    assert ours.value == pytest.approx(metrics.cumulative_dynamic_auc(y, y, scores, [5])[0][0])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_curve_is_kaplan_and_meiers(seed):
    _, time, event, _ = tied(seed)
    curve = stats.ecdf(stats.CensoredData.right_censored(np.r_[time, 999], np.r_[~event, True])).sf
    ours = kaplan_meier(np.r_[time, 999], np.r_[event, False]).at(curve.quantiles)
    low, high = curve.confidence_interval(method="log-log")
    theirs = [one.probabilities for one in (curve, low, high)]
    np.testing.assert_allclose([ours.survival, ours.low, ours.high], theirs, atol=1e-9)


def test_a_confounder_that_sets_the_hazard_scores_as_chance():
    X, time, event, _ = tied(0, 1500)
    plan = plan_one_test(Survival.of(time, event).balanced_for(Confounders({}, {"age": X[:, 0]})))
    assert measure(plan.unbalanced, X.T[:1]) > 0.65
    assert measure(plan, X.T[:1]) == pytest.approx(0.5, abs=0.02)
    assert measure(plan, -X.T[1:2]) > 0.57
