"""`predict` gives no call that it has reason to doubt."""

import numpy as np
import pandas as pd
import pytest
from cohorts import two_groups

import omisig

_, TABLE, Y = two_groups(3, 100, 100, 60, effect=1.2, missing=0)
X, NEW = TABLE[::2], TABLE[1::2]


@pytest.fixture
def predict(tmp_path):
    def fit_and_predict(new, training=X, y=Y[::2], scoring=(), **options):
        model = omisig.SignatureClassifier(random_state=0, **options).fit(training, y)
        omisig.save_model(model, tmp_path / "m.omisig")
        new.to_csv(tmp_path / "new.csv")
        files = tmp_path / "m.omisig", tmp_path / "new.csv"
        return omisig.predict(*files, out=tmp_path / "p.csv", **dict(scoring))

    return fit_and_predict


def leading_analyte():
    scorer = omisig.SignatureClassifier("panel", keep=3).fit(X, Y[::2]).predictor_.scorer
    return X.columns[np.abs(scorer.weights).argmax()]


@pytest.mark.parametrize(
    "options", [{}, {"model": "panel"}, {"model": "efsf"}, {"normalise": "pqn"}]
)
def test_sound_samples_are_called(predict, options):
    found = predict(NEW, **options)
    assert found.table["prediction"].notna().mean() >= 0.97
    assert not any("shifted" in warning for warning in found.summary["warnings"])


@pytest.mark.parametrize("rows", [1, 2, 100])
@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_a_panel_analyte_in_another_unit_is_refused(predict, rows, factor):
    name = leading_analyte()
    with pytest.raises(omisig.InputError, match=name):
        predict(NEW.assign(**{name: NEW[name] * factor})[:rows], model="panel", keep=3)


def test_the_full_model_flips_no_call_for_a_marker_in_another_unit(predict):
    name, expected = leading_analyte(), predict(NEW).table
    found = predict(NEW.assign(**{name: NEW[name] * 1000}))
    called = found.table["prediction"].notna()
    assert (found.table["prediction"] == expected["prediction"])[called].all()
    assert name in found.summary["warnings"][0]


def test_empty_columns_are_absent_and_empty_samples_uncalled(predict):
    with pytest.raises(omisig.InputError, match="45 of the model's 60"):
        predict(NEW.mask(np.tile(np.arange(60) < 45, (100, 1))))
    table = predict(NEW.mask(np.outer(np.arange(100) < 10, np.arange(60) > 1))).table
    assert table[:10][["probability", "prediction"]].isna().all(axis=None)
    assert set(table["reason"][:10]) == {"97% of values missing"}


@pytest.mark.parametrize("rows", [1, 100])
def test_logs_are_refused_by_a_model_that_normalises(predict, rows):
    with pytest.raises(omisig.InputError, match="another scale"):
        predict(np.log2(NEW)[:rows], normalise="pqn")
    counts = (TABLE / 3000).round()
    with pytest.raises(omisig.InputError, match="another scale"):
        predict(np.log2(counts[1::2] + 1)[:rows], counts[::2])


def test_a_shifted_cohort_is_told_what_to_do(predict):
    shifts = np.random.default_rng(0).lognormal(0, 0.5, 60)
    assert "pooled QC" in " ".join(predict(NEW * shifts).summary["warnings"])


def test_an_unknown_category_or_unit_of_a_covariate_is_an_error(predict):
    sex, age = np.resize(["Male", "Female"], 100), np.linspace(30, 70, 100)
    options = {"training": X.assign(sex=sex, age=age), "adjust": ["sex", "age"], "model": "ridge"}
    with pytest.raises(omisig.InputError, match="knows only 'female', 'male'"):
        predict(NEW.assign(sex="M", age=age), **options)
    with pytest.raises(omisig.InputError, match="same unit"):
        predict(NEW.assign(sex=sex, age=12 * age), **options)


def test_a_model_fitted_to_words_needs_its_case_named(predict):
    words, expected = np.where(Y[::2], "AD", "CN"), predict(NEW, model="ridge").table["probability"]
    with pytest.raises(omisig.InputError, match="--case"):
        predict(NEW, y=words, model="ridge")
    named = predict(NEW, y=words, model="ridge", case="AD").table
    pd.testing.assert_series_equal(named["probability"], expected)
    late = predict(NEW, y=words, model="ridge", scoring={"case": "AD"}).table
    np.testing.assert_allclose(late["probability"], expected, atol=0.1)
    assert (late["prediction"] == named["prediction"]).mean() > 0.95
