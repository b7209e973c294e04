"""The study's statistics. The long versions of the simulations are in benchmarks/validity.py."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from cohorts import omisig, run_study, two_groups
from scipy import stats
from scipy.special import logit
from sklearn import metrics

from omisig import SignatureClassifier, evaluate, load_model
from omisig.core.auc import roc_auc
from omisig.evaluation import usefulness
from omisig.evaluation.bootstrap import paired_gain
from omisig.evaluation.folds import Plan
from omisig.outcomes import TwoGroups
from omisig.outcomes.auc_intervals import proportion_interval


@pytest.mark.parametrize("effect", [0, 0.8])
def test_the_interval_covers_the_final_models_true_auc(effect):
    covered = []
    for seed in range(25):
        _, X, y = two_groups(seed, 321, 397, 60, effect=effect)
        ours = np.r_[:97, 397:418]
        low, high = evaluate(X.iloc[ours], y[ours], permutations=0, repeats=1, jobs=1).auc_interval
        scores = SignatureClassifier(random_state=0).fit(X.iloc[ours], y[ours]).decision_function(X)
        covered.append(low <= roc_auc(np.delete(y, ours), np.delete(scores, ours)) <= high)
    assert sum(covered) >= 22


def test_the_gain_of_one_null_model_over_another_is_within_its_interval():
    covered = []
    for seed in range(60):
        _, X, y = two_groups(seed, 21, 97, 60, effect=0)
        one, other = (
            evaluate(X, y, permutations=0, repeats=2, jobs=1, **options)
            for options in ({"model": "plsda"}, {"model": "panel", "keep": 1})
        )
        _, low, high = paired_gain(one.plan, one.scores, other.scores)
        covered.append(low <= 0 <= high)
    assert sum(covered) >= 55


def test_null_p_values_are_uniform_under_an_adjusted_confounder():
    p_values = []
    for seed in range(40):
        cohort, X, y = two_groups(seed, features=20, effect=0, storage_gap=40)
        X = X.assign(days=cohort.samples["storage_days"])
        options = {"adjust": "days", "permutations": 19, "folds": 3, "repeats": 1, "jobs": 1}
        p_values.append(evaluate(X, y, "ridge", **options).permutation_p)
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.12)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.125


def test_conditional_permutations_keep_the_covariates_link_to_the_group():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-1, 1.5, 400)
    y = rng.logistic(log_odds) > 0
    plan = Plan(TwoGroups(y), (np.arange(400) % 10)[None], 0)
    links = [
        roc_auc(plan.permuted(number, log_odds).outcome.is_case, log_odds) for number in range(50)
    ]
    assert np.mean(links) == pytest.approx(roc_auc(y, log_odds), abs=0.04)


def test_clinical_figures_on_a_worked_example():
    values = usefulness.predictive_values(0.8, 0.9, 0.1)
    assert values == pytest.approx(
        {"prevalence": 0.1, "ppv": 8 / 17, "npv": 81 / 83, "net_benefit": 0.07}
    )
    y, risks = np.array([1, 1, 0, 0], bool), np.array([[0.9, 0.15, 0.3, 0.1]])
    curve = usefulness.net_benefit_table(y, risks, np.ones(4), 0.5, 0.5).set_index("threshold")
    assert curve.loc[0.2].tolist() == pytest.approx([1 / 4 - 1 / 16, 1 / 2 - 1 / 8])
    assert usefulness.brier_score(y, risks, np.ones(4)) == pytest.approx(
        metrics.brier_score_loss(y, risks[0])
    )
    assert proportion_interval(7 / 20, 20) == pytest.approx(
        stats.binomtest(7, 20).proportion_ci(method="wilson")
    )


def test_a_batch_that_is_the_group_reaches_the_headline(tmp_path, capsys):
    cohort, _, y = two_groups(effect=0)
    cohort.samples["run"] = np.where(y, 3, 1 + np.arange(45) % 2)
    cohort.values.loc[y] *= 3
    summary, tables = run_study(
        tmp_path, cohort, "--batch", "run", "--covariate", "storage_days", permutations=19
    )
    assert (summary["verdict"], summary["auc"], summary["interval"]) == ("inseparable", None, None)
    assert summary["unbalanced_estimate"] > 0.95
    assert summary["inseparable_from"] == ["run"]
    assert (summary["permutation_p"], summary["stable_markers"]) == (None, 0)
    assert "cannot be separated from 'run'" in capsys.readouterr().out
    assert tables["models"].set_index("model").loc["covariates only", "unbalanced_auc"] == 1
    assert tables["models"]["auc"].isna().all()


def test_uneven_missingness_is_flagged(tmp_path):
    cohort, _, y = two_groups(effect=0)
    cohort.values.iloc[np.flatnonzero(y)[:12], :6] = np.nan
    warnings = " ".join(run_study(tmp_path, cohort)[0]["warnings"])
    assert "'metabolite_05' and 1 more (q < 0.05)" in warnings
    assert "share of values that are missing" in warnings


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A run on 90 subjects, and 300 more from the same population."""
    folder = tmp_path_factory.mktemp("statistics")
    cohort = two_groups(5, 130, 260, missing=0)[0]
    cohort.samples["site"] = ["north", "south", "east"] * 130
    ours = np.arange(390) % 13 < 3
    training = type(cohort)(cohort.values[ours], cohort.samples[ours], cohort.annotations)
    options = [
        "--site",
        "site",
        "--adjust",
        "storage_days",
        "--adjust",
        "site",
        "--prevalence",
        0.05,
    ]
    return (
        folder,
        *run_study(folder, training, *options),
        cohort.values[~ours],
        cohort.samples[~ours],
    )


def test_rivals_baselines_and_sites_are_reported(study):
    _, summary, tables, *_ = study
    models = tables["models"].set_index("model")
    assert list(models.index) == [
        "consensus",
        "efsf",
        "sparse",
        "best single marker",
        "overall level only",
        "covariates only",
    ]
    np.testing.assert_allclose(models["gain"][1:], summary["auc"] - models["auc"][1:])
    assert models.loc["covariates only", "gain_low"] > 0
    assert tables["sites"]["cases"].sum() == summary["cases"]
    assert (tables["sites"]["auc"] > 0.7).all()
    assert summary["ppv"] < 0.5 < 0.95 < summary["npv"]


def predict(study, folder, values, model="model.omisig", labelled=True):
    values.to_csv(folder / "new.csv")
    study[4].drop(columns=[] if labelled else ["group"]).to_csv(folder / "sheet.csv")
    files = [study[0] / "out" / model, folder / "new.csv", "--samples", folder / "sheet.csv"]
    if omisig("predict", *files, "--out", folder / "p.csv"):
        return None
    return pd.read_csv(folder / "p.csv"), json.loads((folder / "p.summary.json").read_text())


def test_the_panel_needs_only_its_analytes_and_follows_its_formula(study, tmp_path):
    _, summary, _, values, samples = study
    panel = summary["panel"]
    assert list(load_model(study[0] / "out" / "panel.omisig").features_used_) == panel["analytes"]
    table, found = predict(study, tmp_path, values[panel["analytes"]], "panel.omisig")
    assert panel["auc_interval"][0] < found["validation"]["auc"] < panel["auc_interval"][1]
    formula = panel["formula"].removeprefix("log odds = ").replace("−", "-").replace("×", "*")
    formula = re.sub(r"\[site is (\w+)\]", r"(site == '\1')", formula)
    names = {"log2": np.log2, **dict(values.items()), **dict(samples.items())}
    np.testing.assert_allclose(eval(formula, names), logit(table["probability"]), atol=0.01)


def test_labelled_samples_validate_the_model(study, tmp_path):
    table, found = predict(study, tmp_path, study[3])
    y, validation = (study[4]["group"] == "depressed").to_numpy(), found["validation"]
    plain = metrics.roc_auc_score(y, table["probability"])
    assert validation["unbalanced_auc"] == pytest.approx(plain)
    assert validation["balanced_for"] == ["site", "storage_days"]
    assert validation["sensitivity"] == pytest.approx(
        (table["prediction"][y] == "depressed").mean(), abs=0.02
    )
    assert found["median_distance"] == pytest.approx(1, abs=0.15)
    assert len(found["outlying"]) <= 6
    unlabelled, found = predict(study, tmp_path, study[3], labelled=False)
    assert found["validation"] is None
    pd.testing.assert_frame_equal(unlabelled, table)


@pytest.mark.parametrize(
    "change", [np.log2, lambda X: X * 1000, lambda X: (X - X.mean()) / X.std()]
)
def test_a_table_on_another_scale_is_refused(study, tmp_path, capsys, change):
    assert predict(study, tmp_path, change(study[3])) is None
    assert "another scale" in capsys.readouterr().err


def test_one_far_sample_is_flagged(study, tmp_path):
    values = study[3][:10].copy()
    values.iloc[4] *= 20
    assert predict(study, tmp_path, values)[1]["outlying"] == [values.index[4]]
