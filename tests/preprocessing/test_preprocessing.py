import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

import omisig

rng = np.random.default_rng(0)
LOGS = rng.normal(rng.normal(12, 2, 80), 0.7, (50, 80))
TABLES = {
    "intensities": (2**LOGS, "raw"),
    "small concentrations": (2**LOGS / 1e5, "raw"),
    "scaled to median 1": (2 ** (LOGS - np.median(LOGS, axis=0)), "raw"),
    "log2": (LOGS, "none"),
    "log10": (LOGS * np.log10(2) - 2, "none"),
    "standardised": (StandardScaler().fit_transform(LOGS), "none"),
    "centred intensities": (2**LOGS - (2**LOGS).mean(axis=0), "none"),
    "background subtracted": (2**LOGS - 1500, "signed"),
    "counts": (rng.poisson(2 ** (LOGS - 9)).astype(float), "counts"),
    "logged counts": (np.log2(1 + rng.poisson(2 ** (LOGS - 9))), "none"),
}


@pytest.mark.parametrize("name", TABLES)
def test_scale_is_recognised(name):
    values, scale = TABLES[name]
    step = omisig.ScaleTransform().fit(values)
    assert step.scale_ == scale
    assert np.isfinite(step.transform(values)).all()


def test_zeros_become_half_the_training_minimum():
    step = omisig.ScaleTransform("raw").fit([[8.0, 0], [0, 0], [32, np.nan]])
    np.testing.assert_array_equal(step.transform([[0, 0], [2, np.nan]]), [[2, 0], [1, np.nan]])


def test_signed_scale_is_the_generalised_log():
    values = np.array([[-30.0], [-10], [0], [5000]])
    expected = np.log2((values + np.sqrt(values**2 + 20**2)) / 2)
    np.testing.assert_allclose(omisig.ScaleTransform("signed").fit_transform(values), expected)


def test_filter_drops_empty_constant_and_mostly_missing_features():
    nan = np.nan
    X = pd.DataFrame(
        {"a": [1, 2, 3, 4, 5], "empty": nan, "flat": 0.1, "rare": [1, 2, nan, nan, nan]}
    )
    assert list(omisig.FeatureFilter(0.5).fit(X).get_feature_names_out()) == ["a"]
    assert list(omisig.FeatureFilter(0.6).fit(X).get_feature_names_out()) == ["a", "rare"]


def test_standardiser_agrees_with_scikit_learn():
    X = np.where(rng.random(LOGS.shape) < 0.2, np.nan, LOGS)
    expected = StandardScaler().fit(X[:30]).transform(X[30:])
    np.testing.assert_allclose(omisig.Standardiser().fit(X[:30]).transform(X[30:]), expected)


@pytest.mark.parametrize("fit_on", ["all", "controls"])
def test_correction_agrees_with_a_regression_per_feature(fit_on):
    rng = np.random.default_rng(1)
    covariates = pd.DataFrame({"days": rng.normal(90, 20, 50), "site": rng.choice(list("abc"), 50)})
    y = np.arange(50) % 3 == 0
    X = pd.DataFrame(np.where(rng.random((50, 6)) < 0.15, np.nan, LOGS[:, :6])).add_prefix("m")
    X = X.add(0.05 * covariates["days"], axis=0)
    step = omisig.ConfounderCorrection(["days", "site"], fit_on)
    corrected = step.fit_transform(X.join(covariates), y)
    design = pd.get_dummies(covariates, dtype=float).to_numpy()
    training = np.ones(50, bool) if fit_on == "all" else ~y
    for j, feature in enumerate(X.to_numpy().T):
        rows = training & ~np.isnan(feature)
        slopes = LinearRegression().fit(design[rows], feature[rows]).coef_
        expected = feature - (design - design[training].mean(axis=0)) @ slopes
        np.testing.assert_allclose(corrected[:, j], expected, atol=1e-5)


def test_correction_does_not_write_the_covariate_into_undetected_values():
    X = pd.DataFrame({"m": [1.0] * 6 + [5, 7, 6, 9, 8, 11], "days": np.arange(12.0)})
    corrected = omisig.ConfounderCorrection(["days"]).fit_transform(X)[:, 0]
    assert (corrected[:6] == 1).all()
    assert abs(np.corrcoef(corrected[6:], X["days"][6:])[0, 1]) < 1e-6


def test_an_unknown_covariate_value_is_not_corrected():
    X = pd.DataFrame({"m": [1.0, 2, 3, 11, 12, 13], "site": list("aaabbb")})
    step = omisig.ConfounderCorrection(["site"]).fit(X)
    new = pd.DataFrame({"m": [2.0, 2, 2], "site": ["a", "new", None]})
    np.testing.assert_allclose(step.transform(new)[:, 0], [7, 2, 2], atol=1e-6)
