"""Classes, numbers and times, from the files to a validated model."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, read_results
from cohorts import omisig as command

import omisig

pytestmark = pytest.mark.draws

QUESTIONS = {
    "classes": ["--group", "stage", "--class", "mild", "--class", "moderate", "--class", "severe"],
    "continuous": ["--outcome", "severity"],
    "survival": ["--time", "months", "--event", "relapsed"],
}
METRICS = {"classes": ("auc", 0.62), "continuous": ("r2", 0.3), "survival": ("c_index", 0.62)}
CHARTS = {"classes": "confusion", "continuous": "observed", "survival": "risk_groups"}
kinds = pytest.mark.parametrize("kind", QUESTIONS)


def cohort(size=120, seed=1):
    return omisig.simulate_outcomes(size, 32, explained=0.7, n_marker_modules=2, random_state=seed)


def files(folder, values, samples, name="study"):
    values.to_csv(folder / f"{name}.csv")
    samples.to_csv(folder / f"{name}_sheet.csv")
    return [folder / f"{name}.csv", "--samples", folder / f"{name}_sheet.csv"]


@pytest.fixture(scope="module", params=QUESTIONS)
def study(request, tmp_path_factory):
    folder, made = tmp_path_factory.mktemp(request.param), cohort(240)
    sheet = made.samples.assign(site=np.resize(["north", "south"], 240))
    sheet = sheet.astype(object)
    sheet.loc["S001", ["stage", "severity", "months"]] = None
    made.annotations[["class"]].to_csv(folder / "annotations.csv")
    options = [
        *files(folder, made.values[:120], sheet[:120]),
        *QUESTIONS[request.param],
        *QUICK[:-1],
        19,
    ]
    options += ["--adjust", "storage_days", "--annotations", folder / "annotations.csv"]
    assert command("run", *options, "--out", folder / "out") == 0
    return request.param, folder, made, files(folder, made.values[120:], sheet[120:], "new")


def test_the_signal_and_its_markers_are_found(study):
    kind, folder, made, _ = study
    (summary, tables), (metric, least) = read_results(folder / "out"), METRICS[kind]
    assert (summary["outcome"], summary["metric"], summary["verdict"]) == (kind, metric, "signal")
    assert summary["estimate"] == summary[metric] > least
    assert summary["balanced_for"] == ["site", "storage_days"]
    assert (summary["samples"], sum(summary["samples_left_out"].values())) == (119, 1)
    stable = set(tables["markers"].query("stable")["feature"])
    assert len(stable) >= 3
    assert stable <= set(made.markers)
    assert summary["panel"][metric] > least - 0.05
    assert tables["sites"][metric].notna().all()
    assert "covariates only" in set(tables["models"]["model"])
    assert tables["enrichment"]["set"][0] in set(made.annotations.loc[made.markers, "class"])


def test_the_report_speaks_of_its_own_outcome(study, tmp_path):
    kind, folder, *_ = study
    page = (folder / "out" / "report.html").read_text(encoding="utf-8").split('id="charts"')[0]
    assert f'data-chart="{CHARTS[kind]}"' in page
    assert not re.search("ases|None (?!of )| nan", page)
    (tmp_path / "results.zip").write_bytes((folder / "out" / "results.zip").read_bytes())
    assert omisig.load_results(tmp_path).summary == read_results(folder / "out")[0]


@pytest.mark.parametrize("model", ["model", "panel"])
def test_new_samples_are_scored_and_validate_the_model(study, model, tmp_path):
    kind, folder, made, new = study
    assert (
        command("predict", folder / "out" / f"{model}.omisig", *new, "--out", tmp_path / "p.csv")
        == 0
    )
    validation = json.loads((tmp_path / "p.summary.json").read_text())["validation"]
    assert validation["estimate"] == validation[METRICS[kind][0]] > METRICS[kind][1] - 0.05
    table = (
        pd.read_csv(tmp_path / "p.csv", index_col="sample_id")
        .join(made.samples)
        .dropna(subset="prediction")
    )
    assert len(table) > 100
    if kind == "classes":
        np.testing.assert_allclose(table.filter(like="probability_").sum(axis=1), 1)
    elif kind == "continuous":
        assert (
            table["severity"].between(table["prediction_low"], table["prediction_high"]).mean()
            > 0.88
        )
    else:
        assert (
            table.groupby("prediction")["risk"]
            .mean()[["low", "middle", "high"]]
            .is_monotonic_increasing
        )


def test_the_panels_formula_gives_its_answers(study, tmp_path):
    kind, folder, made, new = study
    table = omisig.predict(
        folder / "out" / "panel.omisig", new[0], samples=new[2], out=tmp_path / "p.csv"
    ).table
    known = made.values[120:].join(made.samples).reset_index()
    formulas = (
        read_results(folder / "out")[0]["panel"]["formula"].replace("×", "*").replace("−", "-")
    )
    names = {**known, "log2": np.log2}
    by_hand = np.column_stack([eval(line.split(" = ")[1], names) for line in formulas.splitlines()])
    if kind == "classes":
        by_hand = np.exp(by_hand) / np.exp(by_hand).sum(axis=1, keepdims=True)
    wanted = table.filter(
        regex="^probability_|^relative_hazard" if kind != "continuous" else "^prediction$"
    )
    wanted = np.log(wanted) if kind == "survival" else wanted
    is_known = np.isfinite(by_hand + wanted.to_numpy())
    assert is_known.mean() > 0.7
    np.testing.assert_allclose(by_hand[is_known], wanted.to_numpy()[is_known], atol=0.01)


def test_a_study_file_repeats_the_run(study, tmp_path):
    out = study[1] / "out"
    assert (
        command(
            "run",
            "--config",
            out / "study.toml",
            "--permutations",
            0,
            "--jobs",
            3,
            "--out",
            tmp_path,
        )
        == 0
    )
    assert read_results(tmp_path)[0]["estimate"] == read_results(out)[0]["estimate"]


@kinds
def test_blocks_that_some_subjects_lack(kind, tmp_path):
    made = cohort()
    other = made.values.iloc[30:, 16:]
    other.to_csv(tmp_path / "urine.csv")
    tables = [tmp_path / "urine.csv", *files(tmp_path, made.values.iloc[:, :16], made.samples)]
    assert command("run", *tables, *QUESTIONS[kind], *QUICK, "--out", tmp_path / "out") == 0
    summary, found = read_results(tmp_path / "out")
    assert summary["estimate"] > METRICS[kind][1] - 0.1
    assert found["blocks"]["subjects"].tolist() == [90, 120]


@kinds
def test_an_outcome_that_a_confounder_fixes_gets_no_figure(kind, tmp_path):
    made = cohort()
    sheet = made.samples.assign(relapsed=1)
    column = sheet[QUESTIONS[kind][1]]
    sheet["handling"] = column.map("kit {}".format) if kind == "classes" else np.log(column)
    options = [*files(tmp_path, made.values, sheet), *QUESTIONS[kind], "--adjust", "handling"]
    assert command("run", *options, *QUICK, "--out", tmp_path / "out") == 0
    summary = read_results(tmp_path / "out")[0]
    assert (summary["verdict"], summary["estimate"], summary["stable_markers"]) == (
        "inseparable",
        None,
        0,
    )


def test_compare_serves_classes(tmp_path):
    made = cohort()
    options = [*files(tmp_path, made.values, made.samples), *QUESTIONS["classes"], *QUICK[:-2]]
    assert (
        command("compare", *options, "--grid.keep", 3, "--grid.keep", 6, "--out", tmp_path / "out")
        == 0
    )
    summary, tables = read_results(tmp_path / "out")
    assert 0.6 < summary["estimate"] <= tables["grid"]["auc"].max()


def changed(column, value):
    return lambda sheet: sheet.assign(
        **{column: value(sheet[column]) if callable(value) else value}
    )


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        (["--outcome", "stage"], None, "must hold numbers. For labels, use --group"),
        (
            ["--outcome", "severity"],
            changed("severity", lambda s: s.astype(str).mask(s.index == "S007", "high")),
            "'S007' holds 'high'",
        ),
        (["--outcome", "severity"], changed("severity", 4), "is 4 for everyone"),
        (["--outcome", "severity"], changed("severity", ""), "No sample is left"),
        (["--outcome", "relapsed"], None, "only two values"),
        (["--outcome", "severity", "--model", "efsf"], None, "cannot predict a number"),
        (["--outcome", "severity", "--adjust", "severity"], None, "holds the outcome"),
        (["--outcome", "severity", "--group", "stage"], None, "Ask one question"),
        (["--group", "severity"], None, "name it with --outcome"),
        (["--group", "stage"], None, "or each with --class"),
        (QUESTIONS["classes"][:-2], None, "three or more"),
        ([*QUESTIONS["classes"], "--class", "well"], None, "No sample is labelled 'well'"),
        (
            [*QUESTIONS["classes"], "--class", "well"],
            changed("stage", lambda s: s.mask(s.index == "S007", "well")),
            "'well' has 1",
        ),
        (["--time", "months"], None, "Name both"),
        (
            QUESTIONS["survival"],
            changed("months", lambda s: s.mask(s.index == "S007", -2)),
            "negative for 'S007'",
        ),
        (QUESTIONS["survival"], changed("months", "2024-01-31"), "holds dates"),
        (QUESTIONS["survival"], changed("relapsed", lambda s: s + 1), "--event-label"),
        (
            QUESTIONS["survival"],
            changed("relapsed", lambda s: s.map({1: "dead", 0: "alive"})),
            "--event-label",
        ),
        (
            ["--time", "months", "--event", "censored"],
            lambda s: s.rename(columns={"relapsed": "censored"}),
            "--event-label",
        ),
        (QUESTIONS["survival"], changed("relapsed", lambda s: s * (s.cumsum() < 5)), "there are 4"),
        (QUESTIONS["survival"], changed("relapsed", 0), "there are 0"),
        ([*QUESTIONS["survival"], "--horizon", 9000], None, "shorter --horizon"),
    ],
)
def test_bad_input_is_named_before_any_long_work(options, change, message, tmp_path, capsys):
    made = cohort()
    sheet = change(made.samples) if change else made.samples
    assert (
        command("run", *files(tmp_path, made.values, sheet), *options, "--out", tmp_path / "out")
        == 2
    )
    said = capsys.readouterr().err
    assert message in said
    assert "Cross-validation..." not in said
