import numpy as np
import pandas as pd
import pytest
from cohorts import groups, two_groups
from scipy import stats
from scipy.interpolate import CubicSpline

import omisig
from omisig.markers.contrast import effects, plan_contrast
from omisig.markers.stable import nogueira_index


def found(values, y, subjects=None, **design):
    return effects(plan_contrast(groups(y, subjects, **design)), values)


def larger_p(cases, controls):
    """Of Student's and Welch's tests."""
    tests = (stats.ttest_ind(cases, controls, equal_var=same) for same in (True, False))
    return np.maximum(*(test.pvalue for test in tests))


def test_effects_agree_with_scipy():
    _, X, y = two_groups(missing=0.1)
    logs = np.log2(X)
    markers = omisig.signature_of(X, y).markers.set_index("feature").loc[X.columns]
    test = stats.ttest_ind(logs[y], logs[~y], nan_policy="omit")
    np.testing.assert_allclose(markers["t"], test.statistic, rtol=1e-4)
    np.testing.assert_allclose(
        markers["q_value"], stats.false_discovery_control(markers["p_value"])
    )
    np.testing.assert_allclose(
        markers["fold_change"], 2 ** (logs[y].mean() - logs[~y].mean()), rtol=1e-6
    )
    d = test.statistic * np.sqrt(1 / logs[y].count() + 1 / logs[~y].count())
    np.testing.assert_allclose(markers["effect_size"], d * (1 - 3 / (4 * test.df - 1)), atol=1e-5)


def test_with_a_wider_small_group_a_few_features_get_welchs_p_values():
    y = np.arange(100) < 20
    values = np.random.default_rng(0).normal(0.5 * y[:, None], 1 + y[:, None], (100, 10))
    expected = larger_p(values[y], values[~y])
    np.testing.assert_allclose(np.log(found(values, y)["p_value"]), np.log(expected), rtol=0.15)


@pytest.mark.parametrize("share", [0, 0.2, 1])
def test_p_values_hold_under_unequal_spreads(share):
    rng, y = np.random.default_rng(1), np.arange(100) < 20
    values = rng.normal(0, 1 + np.outer(y, rng.random(20_000) < share))
    assert 0.004 < (found(values, y)["p_value"] < 0.01).mean() < 0.013


def test_t_is_that_of_a_regression_on_batches_and_a_curve():
    rng, y = np.random.default_rng(0), np.arange(40) < 15
    age, batch = rng.normal(50 + 8 * y, 10), rng.integers(3, size=40)
    values = rng.normal(size=(40, 5)) + 0.1 * age[:, None]
    knots = np.quantile(age, [0.04, 0.5, 0.96])
    splines = CubicSpline(knots, np.eye(3), bc_type="natural")
    inside = age.clip(knots[0], knots[-1])
    terms = np.column_stack(
        [splines(inside) + splines(inside, 1) * (age - inside)[:, None], batch == 1, batch == 2, y]
    )
    slopes, squares = np.linalg.lstsq(terms, values)[:2]
    expected = slopes[-1] / np.sqrt(squares / 34 * np.linalg.inv(terms.T @ terms)[-1, -1])
    np.testing.assert_allclose(found(values, y, strata=batch, age=age)["t"], expected, rtol=1e-4)


def test_repeated_and_paired_samples_count_by_subject():
    values, subjects = np.random.default_rng(1).normal(size=(40, 5)), np.arange(40) // 2
    means = values.reshape(20, 2, 5).mean(axis=1)
    between = found(values, subjects < 8, subjects=subjects)["p_value"]
    np.testing.assert_allclose(between, larger_p(means[:8], means[8:]), rtol=0.02)
    within = found(values, np.arange(40) % 2 == 1, subjects=subjects)["p_value"]
    np.testing.assert_allclose(within, stats.ttest_rel(values[1::2], values[::2]).pvalue, rtol=1e-5)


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
