import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, omisig, run_study, two_groups, write_study

from omisig.commands.studies import MAIN_FILES
from omisig.settings import Study
from omisig.storage.study_file import as_toml, read_settings


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A finished run: its folder, its options and its cohort."""
    folder = tmp_path_factory.mktemp("study")
    cohort = two_groups(effect=2)[0]
    options = [*write_study(folder, cohort), "--adjust", "storage_days", *QUICK]
    assert omisig("run", *options, "--out", folder / "out") == 0
    return folder, options, cohort


def test_run_writes_every_output(study):
    folder, _, cohort = study
    found = summary(folder / "out")
    assert all((folder / "out" / name).stat().st_size for name in MAIN_FILES["run"])
    assert (found["cases"], found["controls"], found["features"]) == (15, 30, 40)
    assert found["auc_interval"][0] < found["auc"] <= found["auc_interval"][1]
    assert found["permutation_p"] is None
    assert [entry["file"] for entry in found["inputs"]] == ["features.csv", "samples.csv"]
    predictions = pd.read_csv(folder / "out" / "predictions.csv", index_col="sample_id")
    assert predictions["group"].to_dict() == cohort.samples["group"].to_dict()
    markers = pd.read_csv(folder / "out" / "markers.csv")
    assert set(markers["feature"]) == set(cohort.values)
    assert set(markers.query("stable")["feature"]) == set(cohort.markers)


def same_results(one, other):
    names = ("predictions.csv", "markers.csv", "model.omisig")
    return all((one / name).read_bytes() == (other / name).read_bytes() for name in names)


def test_the_study_file_repeats_the_run_on_any_number_of_jobs(study, tmp_path):
    first = study[0] / "out"
    assert omisig("run", "--config", first / "study.toml", "--jobs", 3, "--out", tmp_path) == 0
    assert same_results(first, tmp_path)


def test_the_order_of_rows_changes_nothing(study, tmp_path):
    folder, _, cohort = study
    options = write_study(tmp_path, cohort)
    cohort.samples.sample(frac=1, random_state=0).to_csv(tmp_path / "samples.csv")
    cohort.values.sample(frac=1, random_state=1).to_csv(tmp_path / "features.csv")
    assert omisig("run", *options, "--adjust", "storage_days", *QUICK, "--out", tmp_path / "o") == 0
    assert same_results(folder / "out", tmp_path / "o")


def test_exclusions_are_applied_and_logged(study, tmp_path, capsys):
    cohort = two_groups()[0]
    cohort.samples.loc[["S01", "S02", "S03"], "group"] = ["contrl", "", " Control"]
    cohort.values["metabolite_99"] = (cohort.samples["subtype"] == "control") + 1.5
    (tmp_path / "unwanted.txt").write_text("METABOLITE_03\nmetabolite_04\n")
    exclusions = ["--exclude-samples", "storage_days >= 130"]
    exclusions += ["--exclude-features", tmp_path / "unwanted.txt"]
    options = [*write_study(tmp_path, cohort), *exclusions, *QUICK]
    assert omisig("run", *options, "--out", tmp_path / "out") == 0
    log = pd.read_csv(tmp_path / "out" / "tables" / "exclusions.csv")
    stored_long = cohort.samples.query("storage_days >= 130").index
    expected = {"S01", "S02", *stored_long, "metabolite_03", "metabolite_04", "metabolite_99"}
    assert set(log["name"]) == expected
    assert summary(tmp_path / "out")["features"] == 38
    assert "misspelling of 'control'" in capsys.readouterr().err


def test_the_controls_only_fit_is_shown_beside_the_default(study, tmp_path):
    assert omisig("run", *study[1], "--adjust-on", "controls", "--out", tmp_path) == 0
    aucs = pd.read_csv(tmp_path / "tables" / "models.csv", index_col="model")["auc"]
    assert aucs["confounders fitted on all samples"] == pytest.approx(
        summary(study[0] / "out")["auc"]
    )


def predict(study, table, folder):
    table.to_csv(folder / "new.csv")
    model, sheet = study[0] / "out" / "model.omisig", study[0] / "samples.csv"
    status = omisig(
        "predict", model, folder / "new.csv", "--samples", sheet, "--out", folder / "p.csv"
    )
    return pd.read_csv(folder / "p.csv", index_col="sample_id") if status == 0 else status


def test_predict_matches_features_by_name_and_scores_one_sample(study, tmp_path):
    values = study[2].values
    everyone = predict(study, values, tmp_path)
    assert (everyone["prediction"] == study[2].samples["group"]).mean() > 0.9
    for table in values.iloc[[40], ::-1].assign(extra=1.0), values.iloc[[40]].T:
        one = predict(study, table, tmp_path)
        assert one["probability"].to_dict() == pytest.approx(
            {"S41": everyone["probability"]["S41"]}
        )


def test_predict_names_a_few_absent_features_and_refuses_many(study, tmp_path, capsys):
    values = study[2].values
    assert predict(study, values.iloc[:, 2:], tmp_path)["probability"].notna().all()
    assert "'metabolite_01', 'metabolite_02'" in capsys.readouterr().err
    assert predict(study, values.iloc[:, 12:], tmp_path) == 2
    assert "12 of the model's 40 features are absent" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--case", "anxious"], "No sample is labelled 'anxious'"),
        (["--case", "Control"], "both --case and --control"),
        (["--adjust", "storage"], "'storage_days'"),
        (["--adjust", "subject"], "its own category"),
        (["--exclude-samples", "storage_days"], "Cannot read the rule"),
        (["--exclude-samples", "storage_days>0"], "leave a group empty"),
        (["--keep", "0"], "keep"),
        (["--colour", "red"], "--colour"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_bad_input_exits_with_2_and_a_short_message(study, tmp_path, capsys, options, message):
    assert omisig("run", *study[1], *options, "--out", tmp_path / "out") == 2
    error = capsys.readouterr().err
    assert message in error
    assert len(error) < 400
    assert not (tmp_path / "out").exists()


def test_a_users_own_files_are_never_replaced(study, tmp_path, capsys):
    (tmp_path / "markers.csv").write_text("mine")
    assert omisig("run", *study[1], "--out", tmp_path) == 2
    assert "would replace your 'markers.csv'" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_second_run_leaves_no_stale_file(study, tmp_path):
    options = [*study[1][:-2], "--out", tmp_path, "--permutations"]
    assert omisig("run", *options, 3) == 0
    assert (tmp_path / "tables" / "permutation_null.csv").exists()
    assert omisig("run", *options, 0) == 0
    assert not (tmp_path / "tables" / "permutation_null.csv").exists()


def test_inspect_counts(study, capsys):
    folder, _, cohort = study
    assert (
        omisig("inspect", folder / "features.csv", "--samples", folder / "samples.csv", "--json")
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["samples"], found["features"]) == (45, 40)
    assert found["missing"] == np.isnan(cohort.values.to_numpy()).sum()
    assert found["columns"]["group"] == {"control": 30, "depressed": 15}


def test_demo_finds_the_planted_markers(tmp_path, monkeypatch):
    def with_less_effort(study, folder):
        return as_toml(study.with_options(folds=5, repeats=1, permutations=24, jobs=2), folder)

    monkeypatch.setattr("omisig.commands.demo.as_toml", with_less_effort)
    assert omisig("demo", "--out", tmp_path) == 0
    found = summary(tmp_path)
    assert (found["cases"], found["controls"], found["features"]) == (21, 97, 228)
    assert found["permutation_p"] < 0.05
    truth = pd.read_csv(tmp_path / "input" / "simulated_annotations.csv").query("true_effect != 0")
    stable = set(pd.read_csv(tmp_path / "markers.csv").query("stable")["feature"])
    assert len(stable) >= 8
    assert len(stable - set(truth["feature"])) <= 1
    contrasts = pd.read_csv(tmp_path / "tables" / "contrasts.csv")
    assert contrasts["cases"].tolist() == [21, 90, 58]
    assert contrasts["auc"].idxmax() == 0
    assert summary(tmp_path / contrasts["folder"][2])["auc"] == pytest.approx(contrasts["auc"][2])


def test_help_loads_no_numeric_library():
    script = (
        "import sys; from omisig.cli import start; sys.argv[1:] = 'run', '--help'; "
        "start(); print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "--permutations" in output
    assert not {"numpy", "pandas", "numba", "scipy"} & set(output.split())


def test_a_study_file_serves_another_model_and_a_comparison(study, tmp_path):
    config = ["--config", study[0] / "out" / "study.toml", "--out", tmp_path]
    assert omisig("run", *config, "--model", "efsf") == 0
    assert summary(tmp_path)["settings"]["modules"] == "kmeans"
    assert omisig("compare", *config[:-1], tmp_path / "grid", "--grid.keep", 3) == 0
    assert summary(tmp_path / "grid")["best"]["modules"] == "kmeans"


@pytest.mark.parametrize(("cases", "controls", "features"), [(3, 3, 1), (3, 40, 2), (30, 4, 300)])
def test_the_smallest_studies_run(tmp_path, cases, controls, features):
    cohort = two_groups(0, cases, controls, features, n_marker_modules=1, missing=0.1)[0]
    options = [*write_study(tmp_path, cohort), "--repeats", 1, "--permutations", 5]
    assert omisig("run", *options, "--adjust", "storage_days", "--out", tmp_path / "out") == 0
    assert pd.read_csv(tmp_path / "out" / "predictions.csv")["probability"].between(0, 1).all()


@pytest.mark.parametrize("spell", [str.upper, lambda name: name.replace("m", "ｍ") + " "])
def test_predict_is_the_same_for_other_spellings_of_the_names(study, tmp_path, spell):
    values = study[2].values
    expected = predict(study, values, tmp_path)
    pd.testing.assert_frame_equal(predict(study, values.rename(columns=spell), tmp_path), expected)


def test_predict_keeps_a_runs_results_and_writes_the_kind_of_file_named(study, tmp_path):
    out = study[0] / "out"
    scoring = ["predict", out / "model.omisig", *study[1][:3], "--out"]
    before = (out / "predictions.csv").read_bytes()
    assert omisig(*scoring, out / "predictions.csv") == 2
    assert omisig(*scoring, out / "tables" / "models.csv") == 2
    assert (out / "predictions.csv").read_bytes() == before
    read_excel = partial(pd.read_excel, engine="openpyxl")
    for name, read in ("p.csv", pd.read_csv), ("p.tsv", pd.read_table), ("p.xlsx", read_excel):
        assert omisig(*scoring, tmp_path / name) == 0
        pd.testing.assert_frame_equal(read(tmp_path / name), pd.read_csv(tmp_path / "p.csv"))


def test_names_that_the_terminal_cannot_show(tmp_path):
    (tmp_path / "t.csv").write_text("id,β group,a\nS1,x,1\nS2,y,2\n", encoding="utf-8")
    command = [sys.executable, "-m", "omisig", "inspect", tmp_path / "t.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"\\u03b2 group" in subprocess.check_output(command, env=environment)


def test_options_in_any_letter_case(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text('Model = "EFSF"\npathways = ["Reactome", "Own.gmt"]\ncase = "None"')
    study = read_settings(Study, path, {"imputer": "halfMin", "scale": "Raw", "keep": "All"})
    assert (study.recipe.model, study.recipe.imputer, study.recipe.scale, study.recipe.keep) == (
        "efsf",
        "halfmin",
        ("raw",),
        "all",
    )
    assert (study.extras.pathways, study.groups.case) == (
        ("reactome", tmp_path / "Own.gmt"),
        ("None",),
    )


def test_dates_are_described_as_dates(tmp_path):
    cohort = two_groups()[0]
    cohort.samples["drawn"] = pd.date_range("2024-03-01", periods=45).strftime("%d.%m.%Y")
    table = run_study(tmp_path, cohort, "--covariate", "drawn")[1]["covariates"]
    assert table["cases"][0] == "2024-04-07 (SD 4 days, 2024-03-31 to 2024-04-14)"
