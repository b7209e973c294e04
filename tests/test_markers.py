import numpy as np
import pandas as pd
import pytest
from cohorts import two_groups
from scipy import stats

import omisig
from omisig.biology.contrast import effects, plan_contrast
from omisig.biology.stable import nogueira_index
from omisig.core.matrix import Matrix


def found(values, y, **design):
    return effects(plan_contrast(Matrix(values, **design), y), values)


def test_effects_agree_with_scipy():
    _, X, y = two_groups(missing=0.1)
    logs = np.log2(X)
    markers = omisig.signature_of(X, y).markers.set_index("feature").loc[X.columns]
    test = stats.ttest_ind(logs[y], logs[~y], nan_policy="omit")
    np.testing.assert_allclose(markers["p_value"], test.pvalue, rtol=1e-4)
    np.testing.assert_allclose(
        markers["q_value"], stats.false_discovery_control(test.pvalue), rtol=1e-4
    )
    np.testing.assert_allclose(
        markers["fold_change"], 2 ** (logs[y].mean() - logs[~y].mean()), rtol=1e-6
    )
    d = test.statistic * np.sqrt(1 / logs[y].count() + 1 / logs[~y].count())
    np.testing.assert_allclose(markers["effect_size"], d * (1 - 3 / (4 * test.df - 1)), atol=1e-5)


def test_adjusted_p_values_are_those_of_a_partial_correlation():
    rng, y = np.random.default_rng(0), np.arange(40) < 15
    age = rng.normal(50 + 8 * y, 10)
    values = rng.normal(size=(40, 5)) + 0.1 * age[:, None]
    residuals = [one - np.polyval(np.polyfit(age, one, 1), age) for one in (1.0 * y, *values.T)]
    r = np.corrcoef(residuals)[0, 1:]
    expected = 2 * stats.t.sf(abs(r) * np.sqrt(37 / (1 - r**2)), 37)
    np.testing.assert_allclose(
        found(values, y, covariates={"age": age})["p_value"], expected, rtol=1e-4
    )


def test_repeated_and_paired_samples_count_by_subject():
    values, subjects = np.random.default_rng(1).normal(size=(40, 5)), np.arange(40) // 2
    means = values.reshape(20, 2, 5).mean(axis=1)
    between = found(values, subjects < 8, subjects=subjects)["p_value"]
    np.testing.assert_allclose(between, stats.ttest_ind(means[:8], means[8:]).pvalue, rtol=1e-5)
    within = found(values, np.arange(40) % 2 == 1, subjects=subjects)["t"]
    np.testing.assert_allclose(
        within, stats.ttest_rel(values[1::2], values[::2]).statistic, rtol=1e-5
    )


def test_a_feature_seen_in_one_group_only_has_no_p_value():
    values, y = np.random.default_rng(2).normal(size=(20, 2)), np.arange(20) < 8
    values[y, 0] = np.nan
    assert found(values, y)["p_value"].isna().tolist() == [True, False]


def test_effect_intervals_cover():
    y = np.arange(118) < 21
    table = found(np.random.default_rng(3).normal(size=(118, 2000)) + 0.8 * y[:, None], y)
    assert ((table["effect_low"] < 0.8) & (table["effect_high"] > 0.8)).mean() == pytest.approx(
        0.95, abs=0.015
    )


def test_null_cohorts_name_no_stable_marker():
    cohorts = [two_groups(seed, 21, 60, 60, effect=0) for seed in range(30)]
    assert sum(omisig.signature_of(X, y).markers["stable"].any() for _, X, y in cohorts) <= 3


def test_planted_markers_are_stable_within_the_bound():
    true = false = 0
    for seed in range(20):
        cohort, X, y = two_groups(seed, 21, 97, 120, effect=1.2)
        stable = set(omisig.signature_of(X, y).markers.query("stable")["feature"])
        true, false = (
            true + len(stable & set(cohort.markers)),
            false + len(stable - set(cohort.markers)),
        )
    assert true > 0.8 * 16 * 20
    assert false <= 4


def test_a_lone_marker_is_stable_without_its_modules_other_members():
    y = np.arange(100) < 30
    X = pd.DataFrame(np.random.default_rng(4).normal(size=(100, 600))).add_prefix("m")
    X["m7"] += 1.5 * y
    assert omisig.signature_of(X, y).markers.query("stable")["feature"].tolist() == ["m7"]


def test_stability_index_is_0_by_chance_and_1_for_agreement():
    draws = np.random.default_rng(5).random((100, 500)).argsort(axis=1) < 50
    assert nogueira_index(draws.mean(axis=0), 100) == pytest.approx(0, abs=0.01)
    assert nogueira_index(1.0 * draws[0], 100) == 1
