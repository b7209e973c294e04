"""Subjects, sets, batches, sites and the order are found without being named."""

import numpy as np
import pandas as pd
import pytest
from cohorts import two_groups

import omisig
from omisig.analysis.confounding import check_confounding
from omisig.dataset.inputs import combine, read_tables
from omisig.dataset.selection import select
from omisig.findings import sentences
from omisig.settings import Study

LABELS = {"group": "group", "case": "depressed", "control": "control"}
PERSON, VISIT = np.arange(48) // 3, np.arange(48) % 3 + 1


@pytest.fixture
def selected(tmp_path):
    def select_from(ids=None, visits=1, features=12, values=None, options=(), **columns):
        cohort = two_groups(
            0, 24 // visits, 24 // visits, 24, effect=0, samples_per_subject=visits
        )[0]
        table = cohort.values.iloc[:, :features] if values is None else pd.DataFrame(values)
        table = table.set_axis(cohort.values.index).assign(group=cohort.samples["group"], **columns)
        table.set_axis(pd.Index(table.index if ids is None else ids, name="sample")).to_csv(
            tmp_path / "t.csv"
        )
        study = Study.parse({**LABELS, **dict(options)})
        named = [*study.named_columns, *(name for name in columns if name.startswith("x"))]
        cohorts = read_tables([tmp_path / "t.csv"], study.reading, named)
        return select(combine(cohorts, "group", study.columns, True), study)

    return select_from


def units(data):
    return len(set(data.outcome.codes))


@pytest.mark.parametrize(
    "name", ["Site", "centre", "Hospital ID", "run date", "Plate #", "study_center", "MS batch"]
)
def test_batches_and_sites(selected, name):
    labels = np.resize(["2024-03-01", "2024-03-08"] if "date" in name else ["1", "2"], 48)
    data = selected(**{name: np.where(np.arange(48) == 5, "", labels)})
    assert data.outcome.confounders.names == [name]
    assert np.bincount(data.outcome.confounders.strata).tolist() == [1, 24, 23]


def test_none_switches_a_column_off(selected):
    columns = {"batch": VISIT, "site": PERSON % 2, "run_order": np.arange(48)}
    assert selected(**columns).outcome.confounders.names == ["batch", "site", "run_order"]
    off = dict.fromkeys(("batch", "site", "order"), "None")
    assert not selected(**columns, options=off).outcome.confounders


@pytest.mark.parametrize("name", ["record_id", "Participant Number", "family", "Cage", "litter_no"])
def test_columns_of_subjects_and_of_relatives(selected, name):
    data = selected(**{name: 100 + PERSON})
    assert (units(data), data.outcome.confounders.names) == (16, [])


@pytest.mark.parametrize("name", ["pair", "match_set", "Matched Pair ID", "family"])
def test_matched_sets_are_compared_within_themselves(selected, name):
    data = selected(**{name: np.arange(48) % 24})
    assert (units(data), data.outcome.confounders.names) == (24, [name])


@pytest.mark.parametrize(
    "pattern",
    ["P{:02}_v{}", "S{}_r{}", "M{}-T{}", "V{1}_P{0}", "{} visit {}", "D:/x/P{}_rep{}.raw"],
)
@pytest.mark.parametrize("features", [2, 24])
def test_ids_that_name_a_visit(selected, pattern, features):
    ids = list(map(pattern.format, PERSON, VISIT, strict=False))
    assert units(selected(ids, features=features)) == 16
    assert units(selected(ids, features=features, options={"subject": "none"})) == 48


def test_barer_ids_count_only_if_the_values_agree(selected):
    ids = list(map("P{:02}_{}".format, PERSON, VISIT, strict=False))
    assert units(selected(ids, visits=3, features=24)) == 16
    assert units(selected(ids, features=24)) == 48


@pytest.mark.parametrize("pattern", ["{}_rep{}", "{}_{}", "{}_T{}", "{}{}"])
def test_numbered_animals_are_not_repeats(selected, pattern):
    ids = [pattern.format(name, number) for name in ("WT", "KO") for number in range(1, 25)]
    assert units(selected(ids)) == 48


@pytest.mark.parametrize("columns", [{"visit": VISIT}, {"x_code": 7 * PERSON}])
def test_signs_of_repeats_without_a_clear_column_stop_the_run(selected, columns):
    with pytest.raises(omisig.InputError, match="--subject none"):
        selected(visits=3, features=24, **columns)
    assert units(selected(visits=3, features=24, options={"subject": "none"}, **columns)) == 48


def test_sparse_strangers_are_no_duplicates(selected):
    rng = np.random.default_rng(0)
    assert units(selected(values=rng.poisson(60, (48, 100)) * (rng.random((48, 100)) < 0.03))) == 48


def test_prevalence_counts_subjects():
    _, X, y = two_groups(0, 10, 20)
    rows = np.r_[np.arange(30), np.tile(np.arange(20, 30), 3)]
    model = omisig.SignatureClassifier("ridge").fit(X.iloc[rows], y[rows], groups=rows)
    assert model.threshold_ == pytest.approx(1 / 3)


def test_every_other_column_is_screened_also_for_spread(selected):
    rng, y = np.random.default_rng(0), np.arange(48) >= 24
    columns = {
        "x_shifted": rng.normal(2.0 * y).round(2),
        "x_wider": rng.normal(0, 1 + 9 * y).round(2),
        "x_idle": rng.normal(size=48).round(2),
        "x_freezer": np.where(y ^ (np.arange(48) % 8 == 0), "a", "b"),
    }
    data = selected(**columns)
    table, _, findings = check_confounding(data, 0)
    table = table.query("role == 'not named'").set_index("covariate")
    assert table["in_spread"].to_dict() == {"x_shifted": False, "x_wider": True, "x_freezer": False}
    assert "more spread out in 'x_wider'" in " ".join(sentences(findings, "warning"))
