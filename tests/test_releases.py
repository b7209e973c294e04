"""What users stored with a release still opens, and its models predict as they did."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import omisig as command

import omisig

pytestmark = pytest.mark.draws

RELEASE = Path(__file__).parent / "releases" / "0.1"
# A column's heading names the model and then its tables.
EXPECTED = pd.read_csv(RELEASE / "probabilities.csv", index_col="sample_id")


@pytest.mark.parametrize("heading", EXPECTED.columns)
def test_a_model_gives_the_probabilities_that_it_gave(heading, tmp_path):
    model, *tables = heading.split()
    sheet = None if model == "drift" else RELEASE / "samples.csv"
    found = omisig.predict(
        RELEASE / "models" / f"{model}.omisig",
        *(RELEASE / f"{name}.csv" for name in tables),
        samples=sheet,
        out=tmp_path / "p.csv",
    )
    probabilities = found.table.set_index("sample_id")["probability"]
    np.testing.assert_allclose(probabilities[EXPECTED.index], EXPECTED[heading], atol=1e-6)


@pytest.mark.parametrize("name", ["run", "compare"])
def test_a_study_file_runs(name, tmp_path):
    assert command(name, "--config", RELEASE / f"{name}.toml", "--out", tmp_path) == 0
    assert omisig.load_results(tmp_path).summary["cases"] == 16


@pytest.mark.parametrize("name", ["run", "compare"])
def test_results_open_whole_and_their_page_is_rebuilt(name, tmp_path):
    stored = json.loads((RELEASE / name / "summary.json").read_text(encoding="utf-8"))
    results = omisig.load_results(RELEASE / name)
    assert {key: results.summary[key] for key in stored} == stored
    for path in (RELEASE / name).glob("*.csv"):
        table = pd.read_csv(path).dropna(axis=1, how="all").select_dtypes(float)
        pd.testing.assert_frame_equal(results.tables[path.stem][table.columns].astype(float), table)
    (tmp_path / "results.zip").write_bytes((RELEASE / name / "results.zip").read_bytes())
    assert command("report", tmp_path) == 0
    assert f"AUC {stored['auc']:.2f}" in (tmp_path / "report.html").read_text(encoding="utf-8")
