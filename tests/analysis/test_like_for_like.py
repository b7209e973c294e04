"""Cases are compared with controls like them. The long versions are in benchmarks/confounding.py."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, groups, run_study, two_groups, write_study
from cohorts import omisig as command
from sklearn.linear_model import LogisticRegression

import omisig
from omisig.core import balance
from omisig.evaluation.folds import plan_folds, plan_one_test
from omisig.evaluation.metrics import measure
from omisig.evaluation.verdict import judge
from omisig.learners.ensemble import undersample
from omisig.outcomes import TwoGroups
from omisig.settings import Validation

FAST = {"permutations": 0, "repeats": 1, "folds": 5, "jobs": 1}


def confounded(seed, n=90):
    rng = np.random.default_rng(seed)
    age, batch = rng.normal(size=n), rng.integers(3, size=n)
    return rng, rng.logistic(age + batch - 1) > 0, batch, age


@pytest.mark.parametrize("seed", range(5))
def test_the_log_odds_are_those_of_a_logistic_regression(seed):
    _, y, batch, age = confounded(seed)
    confounders = groups(y, strata=batch, age=age).confounders
    # Wide indicators escape the penalty.
    terms = np.hstack([confounders.terms, 1e3 * np.eye(3)[batch]])
    oracle = LogisticRegression(
        C=1 / balance._RIDGE, fit_intercept=False, solver="newton-cholesky", tol=1e-10
    ).fit(terms, y)
    found = balance.balance(confounders, y, None)
    np.testing.assert_allclose(found.leanings, oracle.decision_function(terms), atol=1e-3)
    for column in age, batch == 0:
        means = [np.average(column[side], weights=found.weights[side]) for side in (y, ~y)]
        assert means[0] == pytest.approx(means[1], abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_the_auc_and_its_sizes_agree_with_listing_every_pair(seed):
    rng, y, batch, age = confounded(seed)
    plan = plan_folds(groups(y, strata=batch, age=age), Validation(folds=4, repeats=2))
    scores, weights = rng.normal(size=(2, len(y))).round(1), plan.outcome.balance.pair_weights
    aucs, together = [], 0
    for folds, row in zip(plan.assignment, scores, strict=True):
        alike = (folds[y, None] == folds[~y]) & (batch[y, None] == batch[~y])
        pairs = alike * np.outer(weights[y], weights[~y])
        aucs.append(np.average((np.sign(row[y, None] - row[~y]) + 1) / 2, weights=pairs))
        together += pairs
    assert measure(plan, scores) == pytest.approx(np.mean(aucs))
    parts = together.sum(axis=1), together.sum(axis=0), together
    assert [*plan.sizes.groups, plan.sizes.pairs] == pytest.approx(
        [one.sum() ** 2 / (one**2).sum() for one in parts]
    )


@pytest.mark.parametrize("shape", [lambda z: z, np.square, np.exp, lambda z: 1.0 * (z > 0.5)])
def test_a_score_that_knows_only_the_confounder_is_at_chance(shape):
    aucs = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        age = rng.normal(size=150)
        y = rng.logistic(1.2 * (shape(age) - shape(age).mean()) / shape(age).std()) > 0
        plan = plan_folds(groups(y, age=age), Validation(repeats=3))
        scores = np.tile(shape(age) + rng.normal(0, 0.2, 150), (3, 1))
        aucs.append([measure(plan, scores), measure(plan.unbalanced, scores)])
    balanced, plain = np.mean(aucs, axis=0)
    assert plain > 0.68
    assert balanced == pytest.approx(0.5, abs=0.04)


def test_small_batches_keep_counterparts_in_one_fold():
    y, plate = np.arange(120) % 10 < 4, np.arange(120) // 10
    cells = plan_folds(groups(y, strata=plate), Validation(repeats=1)).cells[0]
    assert np.isin(cells[y], cells[~y]).all()
    assert np.isin(cells[~y], cells[y]).mean() > 0.9


@pytest.mark.parametrize(
    ("design", "comparable"),
    [
        (lambda y: {"strata": y}, False),
        (lambda y: {"sex": np.where(y, "f", "m")}, False),
        (lambda y: {"order": np.arange(60.0)}, False),
        (lambda y: {"strata": np.arange(60) < 29}, False),
        (lambda y: {"strata": np.arange(60) % 2}, True),
        (lambda y: {"age": np.arange(60.0) % 30 + 12 * y}, True),
    ],
)
def test_groups_without_counterparts_cannot_be_compared(design, comparable):
    y = np.arange(60) < 30
    assert plan_one_test(groups(y, **design(y))).comparable == comparable


def test_a_person_in_a_matched_set_is_permuted_whole():
    people = np.repeat(np.arange(30), 2)
    y, sets = people % 3 == 0, people // 3
    plan = plan_one_test(replace(groups(y, sets, sets), people=people))
    permuted = plan.permuted(0).outcome.is_case
    assert (permuted != y).any()
    assert (permuted[::2] == permuted[1::2]).all()
    assert (np.bincount(sets, permuted) == 2).all()


def test_undersamples_follow_uneven_shares():
    y, shares = np.arange(40) < 15, np.random.default_rng(0).random(40)
    draws = undersample(y, shares, 4000, False, np.random.default_rng(0))
    assert (y[draws].mean(axis=1) == 0.5).all()
    for side in y, ~y:
        drawn = np.bincount(draws.ravel())[side]
        np.testing.assert_allclose(
            drawn / drawn.sum(), shares[side] / shares[side].sum(), atol=0.004
        )


def in_batches(seed, effect=0.0):
    """80% of the cases and 20% of the controls are in a batch that shifts every other feature."""
    _, X, y = two_groups(seed, 40, 40, effect=effect)
    batch = np.where(y, np.arange(80) % 5 > 0, np.arange(80) % 5 == 0)
    return X * 1.8 ** np.outer(batch, np.resize([1, 0, -1, 0], 40)), y, batch


@pytest.mark.parametrize("model", ["consensus", "efsf", "ridge"])
def test_a_batch_fakes_no_signal_and_the_model_leans_less_on_it(model):
    found = []
    for seed in range(12):
        X, y, batch = in_batches(seed)
        naive, ours = (omisig.evaluate(X, y, model, strata=one, **FAST) for one in (None, batch))
        markers = omisig.signature_of(X, y, strata=batch).markers["stable"].any()
        found.append([naive.auc, ours.unbalanced_auc, ours.auc, markers])
    naive, leaning, balanced, markers = np.mean(found, axis=0)
    assert naive > 0.7
    assert leaning < naive - 0.08
    assert balanced == pytest.approx(0.5, abs=0.08)
    assert markers < 0.1


def test_an_idle_covariate_costs_no_signal():
    aucs = []
    for seed in range(8):
        _, X, y = two_groups(seed, 50, 50, effect=0.8)
        aged = X.assign(age=np.random.default_rng(seed).normal(2.0 * y))
        by_papers = omisig.evaluate(aged, y, adjust="age", adjust_on="all", **FAST)
        ours = omisig.evaluate(aged, y, adjust="age", **FAST)
        aucs.append([omisig.evaluate(X, y, **FAST).auc, ours.auc, by_papers.unbalanced_auc])
    plain, ours, by_papers = np.mean(aucs, axis=0)
    assert ours > plain - 0.05
    assert by_papers < plain - 0.1


def test_slopes_are_kept_where_they_are_real():
    rng, y = np.random.default_rng(0), np.arange(100) < 50
    age, slopes = rng.normal(1.5 * y), np.r_[np.ones(20), np.zeros(80)]
    X = pd.DataFrame(rng.normal(size=(100, 100)) + np.outer(age, slopes) + y[:, None]).add_prefix(
        "m"
    )
    step = omisig.ConfounderCorrection(["age"], "groups").fit(X.assign(age=age), y)
    found = step.operation_.slopes[0] / step.operation_.terms.sd
    assert found[:20].mean() == pytest.approx(1, abs=0.08)
    assert np.abs(found[20:]).mean() < 0.02


@pytest.mark.parametrize(
    ("interval", "p", "verdict"),
    [
        ((0.6, 0.9), 0.01, "signal"),
        ((0.6, 0.9), None, "signal"),
        ((0.6, 0.9), 0.2, "inconclusive"),
        ((0.31, 0.93), 0.2, "inconclusive"),
        ((0.45, 0.65), 0.03, "inconclusive"),
        ((0.4, 0.6), 0.5, "none"),
        ((np.nan, np.nan), None, "inseparable"),
    ],
)
def test_verdicts(interval, p, verdict):
    assert judge(TwoGroups, interval, p) == verdict


def test_compare_cannot_tell_a_batch_that_is_the_group(tmp_path, capsys):
    cohort, _, y = two_groups(effect=2)
    cohort.samples["Plate"] = 1 + y
    options = [*write_study(tmp_path, cohort), "--folds", 3, "--n-members", 3, "--n-trees", 5]
    assert command("compare", *options, "--preset", "ensemble", "--out", tmp_path / "o") == 0
    summary = json.loads((tmp_path / "o" / "summary.json").read_text(encoding="utf-8"))
    assert (summary["verdict"], summary["estimate"], summary["auc"]) == ("inseparable", None, None)
    assert "cannot be separated from 'Plate'" in capsys.readouterr().out


def test_a_covariate_gets_its_own_figure_and_leaves_the_headline(tmp_path):
    cohort, X, y = two_groups(0, 60, 60, effect=0, storage_gap=35, storage_effect=1)
    summary, tables = run_study(tmp_path, cohort, "--covariate", "storage_days", permutations=19)
    assert summary["estimate"] == summary["unbalanced_estimate"]
    assert summary["estimate"] == omisig.evaluate(X, y, folds=3, repeats=1, permutations=0).auc
    own = tables["covariates"].set_index("covariate").loc["storage_days"]
    assert own["auc_low"] < 0.5 < 0.7 < summary["estimate"]
    assert "worse than the covariates alone" in " ".join(summary["warnings"])
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "the smallest that 19 shuffles can give" in page


def test_a_site_that_fails_reaches_the_first_screen(tmp_path):
    cohort, _, y = two_groups(0, 60, 60, effect=0)
    site = np.resize(["a", "b", "c"], 120)
    cohort.values.iloc[y & (site != "c"), :8] *= 4
    cohort.samples["Hospital"] = site
    summary, _ = run_study(tmp_path, cohort)
    assert summary["balanced_for"] == ["Hospital"]
    assert "fails at site 'c'" in " ".join(summary["warnings"])


def test_validation_is_like_for_like(tmp_path):
    def write(seed):
        X, y, batch = in_batches(seed)
        X.assign(group=np.where(y, "ill", "well"), batch=1 + batch).to_csv(tmp_path / f"{seed}.csv")
        return tmp_path / f"{seed}.csv"

    labels = ["--group", "group", "--case", "ill", "--control", "well", "--batch", "none"]
    assert command("run", write(0), *labels, *QUICK, "--out", tmp_path / "o") == 0
    new = pd.read_csv(write(0), index_col=0)
    new.iloc[:, :40] = in_batches(0)[0].to_numpy()[_within(new["batch"].to_numpy())]
    # Other people: the model would recognise its training samples.
    new.iloc[:, :40] *= np.random.default_rng(1).normal(1, 0.02, (len(new), 40))
    new.to_csv(tmp_path / "new.csv")
    model = tmp_path / "o" / "model.omisig"
    found = omisig.predict(model, tmp_path / "new.csv", out=tmp_path / "p.csv").summary[
        "validation"
    ]
    assert found["balanced_for"] == ["batch"]
    assert found["auc_interval"][0] < 0.5 < 0.7 < found["unbalanced_auc"]


def _within(batch):
    """A shuffle of the rows of each batch."""
    rows = np.empty(len(batch), int)
    keys = np.random.default_rng(0).random(len(batch))
    rows[np.argsort(batch, kind="stable")] = np.lexsort((keys, batch))
    return rows
