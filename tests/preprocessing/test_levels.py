"""Dilution, loading and sequencing depth alone give no signal."""

import numpy as np
import pytest
from cohorts import run_study, two_groups

import omisig
from omisig.estimators.inputs import to_matrix
from omisig.operations import apply_all
from omisig.operations.scales import Standardise

FAST = {"permutations": 0, "repeats": 1, "folds": 5, "jobs": 1}


def normalised(X, y):
    predictor = omisig.SignatureClassifier("ridge").fit(X, y).predictor_
    return apply_all(
        predictor.operations[: predictor.operations.index(predictor.first(Standardise))],
        to_matrix(X),
    ).values


def raw(seed):
    return two_groups(seed, 40, 40, 120, effect=0)[1].to_numpy()


KINDS = {
    "raw": lambda X, factor: X * factor,
    "zeros": lambda X, factor: np.where(np.nanquantile(X, 0.2, axis=0) > X, 0, X * factor),
    "logged": lambda X, factor: np.log2(X * factor),
    "signed": lambda X, factor: (X - np.nanquantile(X, 0.1)) * factor,
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_higher_level_gives_no_signal_and_no_marker(kind):
    y, found = np.arange(80) >= 40, []
    for seed in range(6):
        X = KINDS[kind](raw(seed), np.where(y, 1.4, 1)[:, None])
        aucs = [omisig.evaluate(X, y, normalise=how, **FAST).auc for how in ("none", "auto")]
        found.append([*aucs, omisig.signature_of(X, y).markers["stable"].sum()])
    left_in, default, markers = np.mean(found, axis=0)
    assert left_in > 0.9
    assert default == pytest.approx(0.5, abs=0.1)
    assert markers < 0.5


def test_a_table_whose_groups_have_one_level_is_left_alone():
    _, X, y = two_groups(0, 40, 40, 120, effect=2, missing=0)
    np.testing.assert_allclose(normalised(X.to_numpy(), y), np.log2(X))


def counts(seed, depth):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(2.5, 2, 300) * rng.lognormal(0, 0.2, (len(depth), 300))
    return rng.poisson(means * depth[:, None]).astype(float)


def test_depth_gives_no_signal_and_hides_none():
    y, found = np.arange(60) < 30, []
    for seed in range(6):
        null = counts(seed, np.where(y, 4.0, 1.0))
        real = null * np.where(np.outer(y, np.arange(300) < 10), 2, 1)
        divided = omisig.evaluate(null, y, normalise="ratio", **FAST)
        found.append([divided.auc, *(omisig.evaluate(X, y, **FAST).auc for X in (null, real))])
    divided, null, real = np.mean(found, axis=0)
    assert min(divided, real) > 0.9
    assert null == pytest.approx(0.5, abs=0.1)


def test_a_few_abundant_genes_do_not_bend_the_others():
    y, X = np.arange(60) < 30, counts(0, np.ones(60))
    abundant = X.sum(axis=0).argsort()[-5:]
    X[np.ix_(y, abundant)] *= 4

    def stable(**options):
        return set(omisig.signature_of(X, y, **options).markers.query("stable")["feature"])

    assert stable() == set(abundant)
    assert len(stable(normalise="library")) > 50


def test_the_report_shows_the_level_and_the_panel_uses_ratios(tmp_path):
    cohort, _, y = two_groups(0, 40, 40, 120, effect=1.5, missing=0)
    cohort.values.loc[y] *= 1.5
    summary, tables = run_study(tmp_path, cohort)
    assert tables["models"].set_index("model").loc["overall level only", "auc"] > 0.9
    assert "differ in overall level" in " ".join(summary["warnings"])
    assert set(tables["markers"].query("stable")["feature"]) <= set(cohort.markers)
    panel = omisig.load_model(tmp_path / "out" / "panel.omisig")
    assert summary["panel"]["auc"] > 0.85
    np.testing.assert_allclose(
        panel.predict_proba(cohort.values * 1.5), panel.predict_proba(cohort.values), atol=1e-9
    )


def test_a_narrow_table_is_not_normalised_but_the_report_says_that_all_is_up(tmp_path):
    cohort, _, y = two_groups(0, 30, 30, 20, effect=0)
    cohort.values.loc[y] *= 2
    summary, _ = run_study(tmp_path, cohort)
    assert summary["normalisation"] == ["none"]
    assert "20 of 20 features are higher in the cases" in " ".join(summary["warnings"])
