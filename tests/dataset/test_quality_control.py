import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, omisig, run_study, two_groups
from scipy.stats import rankdata

from omisig import Cohort, Normaliser, read_cohort, run
from omisig.dataset.duplicates import Neighbours
from omisig.dataset.injections import assess_injections, pooled_controls
from omisig.estimators.inputs import to_matrix
from omisig.preprocessing.drift import correct_drift
from omisig.settings import Columns

RAW = two_groups(missing=0, features=41)[1].to_numpy() * np.geomspace(0.5, 2, 45)[:, None]


def literal_normalisation(method, training, new):
    profile = np.median(training, axis=0)
    if method == "quantile":
        return (
            2
            ** np.sort(np.log2(training), axis=1).mean(axis=0)[
                rankdata(new, axis=1).astype(int) - 1
            ]
        )
    factors = {
        "pqn": np.median(new / profile, axis=1),
        "median": np.median(new, axis=1) / np.median(profile),
        "library": new.sum(axis=1) / profile.sum(),
    }
    return new / factors[method][:, None]


@pytest.mark.parametrize("method", ["pqn", "median", "library", "quantile"])
def test_normalisation_agrees_with_its_definition(method):
    step = Normaliser(method).fit(np.log2(RAW[:31]))
    expected = literal_normalisation(method, RAW[:31], RAW[31:])
    np.testing.assert_allclose(2 ** step.transform(np.log2(RAW[31:])), expected)


@pytest.mark.parametrize("method", ["pqn", "median", "library", "quantile"])
def test_lacking_the_abundant_features_does_not_shift_a_sample(method):
    logs = np.log2(RAW)
    step, gapped = Normaliser(method).fit(logs), np.where(logs.mean(axis=0) > 17, np.nan, logs)
    assert abs(np.nanmean(step.transform(gapped) - step.transform(logs))) < 0.15


def relative_sd(values):
    return np.median(values.std(axis=0) / values.mean(axis=0))


def test_correction_steadies_held_out_controls_of_a_real_run(shared):
    cohort = read_cohort(shared / "formats" / "w4m" / "Galaxy1_dataMatrix.tabular")
    values, batches = cohort.values.to_numpy(), pd.factorize(cohort.samples["batch"])[0]
    order = cohort.samples["injectionOrder"].astype(float).to_numpy()
    controls = np.flatnonzero(cohort.roles == "qc")
    found = {"as published": [], "corrected": []}
    for start in range(3):
        held_out = controls[start::3]
        fitting = (cohort.roles == "qc").to_numpy() & ~np.isin(np.arange(210), held_out)
        found["as published"].append(values[held_out])
        found["corrected"].append(correct_drift(values, fitting, batches, order).values[held_out])
    before, after = (relative_sd(np.vstack(one)) for one in found.values())
    assert after < before / 2


def with_injections(cohort, seed=0):
    """Adds pooled controls and blanks, a drift, and a step between two batches."""
    rng, pool = np.random.default_rng(seed), cohort.values.median()
    controls = pd.DataFrame(pool.to_numpy() * rng.lognormal(0, 0.03, (16, 40)), columns=pool.index)
    controls["metabolite_01"] *= rng.lognormal(0, 0.8, 16)
    blanks = pd.DataFrame([pool / 100] * 2).assign(metabolite_02=pool["metabolite_02"])
    extra = pd.concat([controls.rename(index="QC{}".format), blanks.set_axis(["B1", "B2"])])
    values = pd.concat([cohort.values, extra]).rename_axis("sample_id")
    order = np.r_[np.arange(45), np.linspace(-0.5, 21.5, 8), np.linspace(21.6, 44.5, 8), -1, 45]
    samples = cohort.samples.reindex(values.index).assign(
        sample_type=["sample"] * 45 + ["QC"] * 16 + ["blank"] * 2,
        injection_order=rankdata(order).astype(int),
        plate=np.where(order > 21.55, "b", "a"),
    )
    samples["group"] = samples["group"].fillna("control")
    drift = np.outer(order / 45, rng.normal(0, 1.5, 40)) + np.outer(
        order > 21.55, rng.normal(0, 0.5, 40)
    )
    return replace(cohort, values=values * np.exp(drift), samples=samples)


def test_drift_that_mimics_the_disease_is_removed(tmp_path):
    cohort = with_injections(two_groups(effect=0)[0])
    uncorrected, _ = run_study(
        tmp_path, cohort, "--batch", "plate", "--no-correct-drift", "--max-qc-variation", 0
    )
    summary, tables = run_study(tmp_path, cohort, "--batch", "plate")
    assert uncorrected["unbalanced_estimate"] > 0.85
    assert summary["unbalanced_estimate"] < 0.7
    assert (summary["cases"], summary["controls"]) == (15, 30)
    reasons = tables["exclusions"].groupby("reason")["name"].agg(list)
    assert reasons["varies too much in the QC injections"] == ["metabolite_01"]
    assert reasons["too close to the blanks"] == ["metabolite_02"]
    assert len(reasons["qc injection"]) == 16
    page, left = (tmp_path / "out" / "report.html").read_text("utf-8"), summary["features"] - 2
    assert f"of which {left} pass the filters" in page
    assert (
        f"30% in the QCs or averaged under 3 times the blanks were dropped, which left {left}"
        in page
    )


def test_new_runs_are_corrected_from_their_own_controls(tmp_path, capsys):
    clean = two_groups(effect=1.5)[0]
    run_study(tmp_path, with_injections(clean), "--batch", "plate")
    found = []
    for seed in (1, 2):
        cohort = with_injections(clean, seed)
        cohort.samples.join(cohort.values).to_csv(tmp_path / "new.csv")
        files = [tmp_path / "out" / "model.omisig", tmp_path / "new.csv", "--batch", "plate"]
        assert omisig("predict", *files, "--out", tmp_path / "p.csv") == 0
        found.append(pd.read_csv(tmp_path / "p.csv")["probability"])
    assert len(found[0]) == 45
    assert abs(found[0] - found[1]).mean() < 0.03


def test_a_declared_subject_column_is_used_unless_switched_off(tmp_path):
    cohort = two_groups(cases=8, controls=12, features=20, samples_per_subject=3)[0]
    assert run_study(tmp_path, cohort)[0]["case_subjects"] == 8
    assert run_study(tmp_path, cohort, "--subject", "none")[0]["case_subjects"] == 24


def test_undeclared_replicates_are_flagged_and_kept_together(tmp_path):
    cohort = two_groups(effect=0, features=80)[0]
    noise = np.random.default_rng(0).lognormal(0, 0.1, cohort.values.shape)
    values = pd.concat([cohort.values, (cohort.values * noise).rename(index="X{}".format)])
    samples = pd.concat([cohort.samples, cohort.samples.rename(index="X{}".format)])[["group"]]
    summary, _ = run_study(tmp_path, replace(cohort, values=values, samples=samples))
    assert "'S01 ~ XS01'" in " ".join(summary["warnings"])
    assert (summary["cases"], summary["case_subjects"]) == (30, 15)
    assert summary["auc"] < 0.75


@pytest.mark.parametrize("missing", [0, 0.5])
def test_distinct_subjects_are_no_duplicates(missing):
    X = two_groups(controls=300, features=40, missing=missing)[1]
    assert not len(Neighbours.of(to_matrix(X)).duplicates(np.arange(len(X))))


def test_a_perfect_separator_is_flagged_and_zero_one_labels_work(tmp_path):
    cohort, _, y = two_groups()
    cohort.values["unknown_17"] = 1e3 * (np.arange(45) + 30.0 * y)
    cohort.values.assign(ill=1.0 * y).to_csv(tmp_path / "all.csv")
    labels = ["--group", "ILL", "--case", 1, "--control", 0]
    assert omisig("run", tmp_path / "all.csv", *labels, *QUICK, "--out", tmp_path / "out") == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8"))
    assert summary["cases"] == 15
    assert "'unknown_17' separates" in " ".join(summary["warnings"])


def test_inspect_prints_a_command_that_runs(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = with_injections(two_groups()[0])
    cohort.samples.join(cohort.values).to_csv("my table; 1.csv")
    assert omisig("inspect", "my table; 1.csv") == 0
    printed = capsys.readouterr().out
    assert "45 sample, 16 qc, 2 blank" in printed
    command = printed.splitlines()[-1].replace("LABEL", "depressed", 1).replace("LABEL", "control")
    assert omisig(*shlex.split(command)[1:], *QUICK) == 0


def test_the_letter_case_of_a_batch_does_not_change_its_correction(tmp_path):
    cohort, corrected = with_injections(two_groups()[0]), []
    plates = cohort.samples["plate"]
    for spelled in plates, plates.mask(np.arange(len(plates)) % 2 == 0, plates.str.upper()):
        cohort.samples.assign(plate=spelled).join(cohort.values).to_csv(tmp_path / "run.csv")
        read = read_cohort(tmp_path / "run.csv")
        corrected.append(assess_injections(read, Columns(batch="plate"), True).values)
    pd.testing.assert_frame_equal(*corrected)


def test_patients_whose_ids_look_like_qcs_stay(tmp_path):
    cohort = two_groups()[0]
    table = cohort.values.assign(arm=cohort.samples["group"], sex=np.resize(["f", "m"], 45))
    table.rename(index=lambda name: name.replace("S0", "QC-00")).to_csv(tmp_path / "t.csv")
    labels = {"group": "arm", "case": "depressed", "control": "control", "model": "ridge"}
    summary = run(
        tmp_path / "t.csv", out=tmp_path / "o", permutations=0, repeats=1, **labels
    ).summary
    assert (summary["cases"], summary["controls"]) == (15, 30)


@pytest.mark.parametrize(
    ("names", "used"),
    [
        ("QC1 QC2 QC3 QC4 QC5", 15),
        ("QC_1 QC_2", 6),
        ("QC1 QC2 QC2 QC3", 6),
        ("pool pool QC-NIST", 6),
    ],
)
def test_vials_of_one_pool_are_all_used_and_other_materials_are_not(names, used):
    names = names.split()
    samples = pd.DataFrame({"vial": names * 3, "batch": np.repeat(list("abc"), len(names))})
    values = pd.DataFrame({"m": 1.0}, samples.index)
    cohort = Cohort(
        values, samples, pd.DataFrame(index=["m"]), roles=pd.Series("qc", samples.index)
    )
    assert pooled_controls(cohort, "batch").sum() == used


def test_the_qcs_variation_counts_wild_values_but_not_a_failed_injection():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 0.04, (15, 30))
    logs[[1, 5, 8, 13], 0] += [1.1, -1.1, 1.1, -1.1]
    logs[3] -= 3
    found = correct_drift(np.exp(logs), np.ones(15, bool), np.zeros(15, int), np.arange(15.0))
    assert found.variation[0] == pytest.approx(0.6, abs=0.1)
    assert found.variation[1:].max() < 0.12


def test_the_model_remembers_its_order_column(tmp_path, capsys):
    def write(seed, order):
        cohort = with_injections(two_groups(effect=1.5)[0], seed)
        table = cohort.samples.rename(columns={"injection_order": order}).join(cohort.values)
        table.to_csv(path := tmp_path / f"{order}{seed}.csv")
        return path

    labels = ["--group", "group", "--case", "depressed", "--control", "control", "--order", "seq"]
    assert omisig("run", write(0, "seq"), *labels, *QUICK, "--out", tmp_path / "o") == 0
    scoring = ["predict", tmp_path / "o" / "model.omisig", "--out", tmp_path / "p.csv"]
    assert omisig(*scoring, write(1, "seq")) == 0
    assert (
        "drift were corrected from 16 QC injections, by 'plate', 'seq'" in capsys.readouterr().err
    )
    assert omisig(*scoring, write(1, "other")) == 2
    assert "--order" in capsys.readouterr().err
