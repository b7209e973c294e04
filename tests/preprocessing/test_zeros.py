import numpy as np
import pytest
from cohorts import two_groups

import omisig
from omisig.estimators.inputs import to_matrix
from omisig.operations import UNCHANGED
from omisig.preprocessing.zeros import ZerosAmongLogs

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
