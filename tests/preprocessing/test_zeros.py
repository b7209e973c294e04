import numpy as np
import pytest
from cohorts import two_groups

import omisig
from omisig.core.matrix import Matrix
from omisig.estimators.inputs import to_matrix
from omisig.operations import UNCHANGED
from omisig.preprocessing.zeros import ZerosAmongLogs, scales_of

RNG = np.random.default_rng(0)


def test_zeros_among_logs_are_gaps_in_training_and_in_a_single_new_sample(tmp_path):
    _, X, y = two_groups(missing=0.1)
    blank = np.log2(X) + 8
    models = [
        omisig.SignatureClassifier(random_state=0).fit(one, y) for one in (blank, blank.fillna(0))
    ]
    omisig.save_model(models[1], tmp_path / "m")
    found = omisig.load_model(tmp_path / "m").predict_proba(blank.fillna(0)[:1])
    np.testing.assert_allclose(found, models[0].predict_proba(blank[:1]))


@pytest.mark.parametrize(
    "values",
    [
        np.log2(RNG.poisson(RNG.lognormal(2, 2, 50), (40, 50)) + 1),
        RNG.integers(3, size=(40, 50)),
        RNG.lognormal(10, 1, (40, 50)) * (RNG.random((40, 50)) < 0.8),
    ],
    ids=["logged counts", "genotypes", "peak areas"],
)
def test_other_zeros_stay(values):
    assert ZerosAmongLogs().learn(to_matrix(values)) is UNCHANGED


def test_undetected_values_count_towards_the_filter_but_codes_do_not():
    areas, codes = RNG.lognormal(10, 1, (40, 6)), RNG.integers(2, size=(40, 6))
    areas[4:, 0], areas[:20, 1], areas[20:36, 1], codes[:, 0] = 0, 0, np.nan, np.arange(40) < 4
    np.testing.assert_array_equal(omisig.FeatureFilter().fit_transform(areas), areas[:, 2:])
    np.testing.assert_array_equal(omisig.FeatureFilter().fit_transform(codes), codes)


def test_a_stray_one_does_not_make_counts_of_peak_areas():
    areas = RNG.lognormal(10, 1, (40, 20)).round()
    areas[0, :2] = 0, 1
    assert omisig.ScaleTransform().fit(areas).scale_ == "raw"


def _counts(mean, seed=0):
    rng = np.random.default_rng(seed)
    return 1.0 * rng.poisson(rng.lognormal(mean, 1.5, 300) * rng.gamma(1.5, 1, (60, 300)))


@pytest.mark.parametrize("log", [np.log2, np.log, np.log10])
@pytest.mark.parametrize("mean", [-3, -1.5, 0])
def test_sparse_logs_of_counts_are_not_logged_again(log, mean):
    assert scales_of(Matrix(log(_counts(mean) + 1).round(4))) == ("none",)


def test_estimated_and_filtered_counts_are_counts():
    counts, rng = _counts(3), np.random.default_rng(1)
    shared = counts * np.where(rng.random(300) < 0.5, rng.uniform(0.6, 1, counts.shape), 1)
    filtered = np.ascontiguousarray(counts[:, counts.min(axis=0) > 0])
    assert scales_of(Matrix(shared.round(3))) == scales_of(Matrix(filtered)) == ("counts",)


@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_rounded_concentrations_with_zeros_stay_raw(decimals):
    rng = np.random.default_rng(0)
    values = rng.lognormal(rng.normal(0, 1, 300), 0.8, (60, 300)) * (rng.random((60, 300)) > 0.3)
    assert scales_of(Matrix(values.round(decimals))) == ("raw",)
