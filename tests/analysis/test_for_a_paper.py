"""Subgroups, clouds, what the molecules add, panels, cut-offs, and the paper's tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, read_results, run_study, two_groups, write_study
from cohorts import omisig as command
from scipy import stats
from sklearn.cross_decomposition import PLSRegression

import omisig
from omisig import load_results
from omisig.core.modes import find_valley
from omisig.report.exports import as_figures


def failing_in_the_young(seed):
    """The young cases are controls in all but their label."""
    cohort, _, y = two_groups(seed, cases=40, controls=70, effect=2.5)
    is_young = ~y & (np.cumsum(~y) <= 40)
    cohort.samples["stage"] = np.where(is_young, "young", "old")
    cohort.samples.loc[is_young & (np.cumsum(is_young) <= 20), "group"] = "depressed"
    return cohort


def test_a_failed_subgroup_reaches_the_verdict(tmp_path, capsys):
    summary, tables = run_study(tmp_path, failing_in_the_young(0), "--subgroup", "stage")
    assert "stage: young" in summary["fails_in"]
    assert "fails in a subgroup" in capsys.readouterr().out
    by_level = tables["subgroups"].set_index("level")
    assert by_level.loc["young", "sensitivity_high"] < by_level.loc["old", "sensitivity_low"]
    calls = tables["predictions"].join(failing_in_the_young(0).samples["stage"], on="sample_id")
    found = (
        calls.query("group == 'depressed'")
        .groupby("stage")["prediction"]
        .agg(lambda one: (one == "depressed").mean())
    )
    assert by_level.loc[found.index, "sensitivity"].tolist() == pytest.approx(found.tolist())
    assert set(tables["subgroup_markers"]["feature"]) & set(failing_in_the_young(0).markers)
    assert "stage" in tables["clouds"]["goes_with"].tolist()


def test_an_idle_subgroup_is_shown_and_raises_nothing(tmp_path):
    cohort = two_groups(cases=30, effect=2)[0]
    cohort.samples["ward"] = ["a", "b"] * 30
    summary, tables = run_study(tmp_path, cohort, "--subgroup", "WARD")
    assert tables["subgroups"]["level"].tolist() == ["a", "b"]
    assert (summary["fails_in"], len(tables["clouds"])) == ([], 0)


def test_the_menopause_cohorts_main_fact_is_on_the_first_screen(shared, tmp_path):
    folder = shared / "cohorts" / "depression_menopause"
    labels = {"group": "group", "case": "depression", "control": "control"}
    report = omisig.run(
        folder / "features.csv.gz",
        samples=folder / "samples.csv",
        **labels,
        repeats=1,
        permutations=0,
        out=tmp_path,
    )
    assert "fails in a subgroup (menopause: premenopause)" in report._repr_html_()
    assert ("Adenosine", "menopause") in zip(
        *(report.tables["clouds"][one] for one in ("by", "goes_with")), strict=True
    )


def test_an_unrecorded_batch_is_found(tmp_path):
    cohort = two_groups(cases=30, effect=1)[0]
    cohort.values.iloc[::2] *= 2 ** np.random.default_rng(0).normal(0, 1.5, 40)
    assert "two clusters that no sample column explains" in " ".join(
        run_study(tmp_path, cohort)[0]["warnings"]
    )


@pytest.mark.parametrize("shape", [stats.norm, stats.expon, stats.t(3), stats.uniform])
def test_one_peak_rarely_shows_a_valley(shape):
    p = [find_valley(shape.rvs(size=60, random_state=seed)).p for seed in range(200)]
    assert np.mean(np.array(p) <= 0.05) <= 0.08
    two = np.r_[stats.norm.rvs(size=30, random_state=0), stats.norm.rvs(8, size=30, random_state=1)]
    assert find_valley(two).p < 0.01


@pytest.mark.parametrize(("effect", "adds"), [(2, True), (0, False)])
def test_the_molecules_gain_is_over_the_covariates_alone(tmp_path, effect, adds):
    cohort, _, y = two_groups(cases=50, controls=50, effect=effect)
    cohort.samples["score"] = np.random.default_rng(0).normal(y * 1.0).round(2)
    added = run_study(tmp_path, cohort, "--covariate", "score")[0]["added"]
    assert added["covariates_alone"] == pytest.approx(stats.norm.cdf(0.5**0.5), abs=0.08)
    assert (added["gain_interval"][0] > 0) == adds


def test_a_named_panel_is_used_whole_and_its_answers_are_written(tmp_path):
    cohort = two_groups(effect=2)[0]
    names = [*cohort.markers[:2], cohort.values.columns.difference(cohort.markers)[0]]
    summary, tables = run_study(
        tmp_path, cohort, *(word for name in names for word in ("--panel", name.upper()))
    )
    assert sorted(summary["panel"]["analytes"]) == sorted(names)
    assert len(tables["panel_predictions"]) == 45


def test_the_formula_is_that_of_the_model_evaluated(tmp_path):
    summary = run_study(tmp_path, two_groups(effect=2)[0], "--model", "panel", "--keep", 5)[0]
    assert summary["panel"]["formula"].count("log2(") == 5
    assert summary["panel"]["auc"] == pytest.approx(summary["auc"])


def test_a_panel_can_be_held_to_identified_features(tmp_path):
    cohort = two_groups(effect=2)[0]
    codes = {name: f"X - {11000 + number}" for number, name in enumerate(cohort.markers)}
    cohort = replace(cohort, values=cohort.values.rename(columns=codes))
    summary = run_study(tmp_path, cohort, "--panel-from", "identified")[0]
    assert not set(summary["panel"]["analytes"]) & set(codes.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--panel", "nothing"], "which the table does not have"),
        (["--specificity", 0.9, "--sensitivity", 0.9], "Give one"),
        (["--subgroup", "storage_days"], "2 to 12 labels"),
    ],
)
def test_bad_options_are_refused(tmp_path, capsys, options, message):
    study = write_study(tmp_path, two_groups()[0])
    assert command("run", *study, *QUICK, *options, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("rate", ["specificity", "sensitivity"])
@pytest.mark.parametrize("name", ["ridge", "efsf"])
def test_a_locked_cut_off_holds_on_fresh_people(name, rate):
    found = []
    for seed in range(12):
        _, X, y = two_groups(seed, cases=340, controls=340, effect=0.8)
        is_training = np.arange(len(y)) % 8 == 0
        model = omisig.SignatureClassifier(model=name, random_state=0, **{rate: 0.9}).fit(
            X[is_training], y[is_training]
        )
        fresh = ~is_training & (y == (rate == "sensitivity"))
        found.append(np.mean(model.predict(X[fresh]) == y[fresh]))
    assert np.mean(found) == pytest.approx(0.9, abs=0.035)


def test_training_samples_are_recognised_and_never_validate(tmp_path):
    cohort, X, _ = two_groups(cases=30, controls=60, effect=2)
    X.iloc[::2].to_csv(tmp_path / "old.csv")
    X.iloc[::2].set_axis(X.index[1::2]).to_csv(tmp_path / "renamed.csv")
    X.to_csv(tmp_path / "all.csv")
    cohort.samples.to_csv(sheet := tmp_path / "sheet.csv")
    omisig.run(
        tmp_path / "old.csv",
        samples=sheet,
        group="group",
        case="depressed",
        control="control",
        repeats=1,
        permutations=0,
        specificity=0.9,
        out=tmp_path / "o",
    )
    model = tmp_path / "o" / "model.omisig"
    again = omisig.predict(
        model, tmp_path / "renamed.csv", samples=sheet, out=tmp_path / "again.csv"
    )
    assert again.table["in_training"].all()
    assert again.validation is None
    assert not (tmp_path / "again.html").exists()

    mixed = omisig.predict(model, tmp_path / "all.csv", samples=sheet, out=tmp_path / "mixed.csv")
    assert set(mixed.table.query("in_training")["sample_id"]) == set(X.index[::2])
    assert mixed.summary["validation"]["subjects"] == 45
    page = (tmp_path / "mixed.html").read_text(encoding="utf-8")
    assert all(f'data-chart="{name}"' in page for name in ("roc", "calibration", "shifts"))
    reasons = mixed.table.query("prediction == 'depressed'")["main_reasons"].str.split().str[0]
    assert reasons.isin(cohort.markers).mean() > 0.8


def test_table_1_counts_subjects_and_described_columns_change_nothing(tmp_path):
    cohort = two_groups(samples_per_subject=2)[0]
    first = cohort.samples.drop_duplicates("subject")
    heights = pd.Series(np.arange(150.0, 195), first["subject"]).mask(lambda one: one == 194)
    cohort.samples["height"] = cohort.samples["subject"].map(heights)
    plain = run_study(tmp_path, cohort)[0]
    summary, tables = run_study(tmp_path, cohort, "--describe", "height")
    table = tables["table_1"].ffill().set_index(["characteristic", "summary"])
    assert table.loc[("Subjects", "n"), ["cases", "controls"]].tolist() == ["15", "30"]
    of_controls = heights[first.query("group == 'control'")["subject"]]
    assert table.loc[("height", "median (quartiles)"), "controls"].startswith(
        f"{of_controls.median():.0f} ("
    )
    assert sorted(table.loc[("height", "missing"), ["cases", "controls"]]) == ["0", "1"]
    assert summary["auc"] == plain["auc"]


def test_pls_scores_and_vip_are_scikit_learns(tmp_path):
    cohort, X, y = two_groups(cases=20, controls=20, missing=0)
    run_study(tmp_path, cohort, "--model", "plsda", "--normalise", "none")
    tables, pls = read_results(tmp_path / "out")[1], PLSRegression(2).fit(np.log2(X), y)
    scores = tables["pls_scores"].set_index("sample_id").loc[X.index]
    for number in (0, 1):
        assert abs(
            np.corrcoef(scores[f"component_{number + 1}"], pls.x_scores_[:, number])[0, 1]
        ) == pytest.approx(1)
    explained = (pls.x_scores_**2).sum(axis=0) * pls.y_loadings_[0] ** 2
    vip = np.sqrt(40 * pls.x_weights_**2 @ explained / explained.sum())
    assert tables["pls_vip"].set_index("feature").loc[X.columns, "vip"].tolist() == pytest.approx(
        vip
    )


def test_many_batches_stay_distinct(tmp_path):
    cohort = two_groups(cases=30, controls=30)[0]
    cohort.samples["plate"] = [f"P{number % 10}" for number in range(60)]
    run_study(tmp_path, cohort, "--batch", "plate")
    chart = load_results(tmp_path / "out").chart("pca_by_batch")
    figure = as_figures(chart.to_dict())["svg"].decode()
    assert all(f">{number + 1}: P{number}<" in figure for number in range(10))
    assert "% of the variance" in figure


def test_a_panel_is_not_filtered_again_as_if_it_were_a_raw_table(tmp_path):
    cohort, X, y = two_groups(cases=10, controls=50)
    rng, names = np.random.default_rng(0), X.columns[:2].tolist()
    X[:] = rng.normal(size=X.shape)
    X[names] = rng.uniform(70, 90, (len(y), 2))
    X[names[0]] *= y
    options = ["--scale", "none", "--panel", names[0], "--panel", names[1]]
    assert sorted(run_study(tmp_path, cohort, *options)[1]["panel"]["feature"]) == names


def test_a_table_of_rare_counts_is_analysed_with_every_subject(tmp_path):
    cohort, X, _ = two_groups(cases=30, controls=30, features=100)
    rng = np.random.default_rng(0)
    X[:] = rng.integers(1, 200, X.shape) * (rng.random(X.shape) < 0.03)
    summary, _ = run_study(tmp_path, cohort)
    assert (summary["cases"], summary["controls"]) == (30, 30)
    assert summary["features_used"] == X.any().sum()
