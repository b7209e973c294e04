import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from omisig.readers import read_cohort


def test_tidy_cohorts_agree_with_the_csv_module(shared):
    tables = sorted(shared.glob("cohorts/*/features*.csv.gz"))
    assert tables
    for table in tables:
        sheet, annotations = table.with_name("samples.csv"), table.with_name("annotations.csv")
        cohort = read_cohort(table, sheet, annotations if annotations.exists() else None)
        with gzip.open(table, "rt", encoding="utf-8") as text:
            header, *rows = csv.reader(text)
        ids = [row[0] for row in rows]
        expected = np.array([[float(cell or "nan") for cell in row[1:]] for row in rows])
        assert list(cohort.values.index) == ids, table
        assert list(cohort.values.columns) == header[1:], table
        assert_array_equal(cohort.values, expected)
        assert cohort.missing == np.isnan(expected).sum()
        samples = pd.read_csv(sheet, index_col=0, dtype=str, keep_default_na=False)
        assert cohort.samples.group.tolist() == samples.group[ids].tolist()
        assert cohort.annotations.empty != annotations.exists()


@pytest.mark.parametrize("pattern", ["metaboanalyst/human*", "metaboanalyst/metabo*", "w4m/*"])
def test_exports_give_their_listed_counts(shared, pattern):
    paths = sorted((shared / "formats").glob(pattern))
    listed = pd.read_csv(shared / "formats/FILES.tsv", sep="\t", index_col=0)
    truth = listed.loc[paths[0].relative_to(shared / "formats").as_posix()]
    cohort = read_cohort(*paths)
    assert cohort.values.shape == (int(truth.samples), int(truth.features))
    assert cohort.missing == int(truth.missing_cells)
    cell, value = truth.named_cell.split(" = ")
    assert cohort.values.loc[tuple(cell.split(" x "))] == float(value)
    for field in truth.groups.split(" || "):
        name, counts = field.split(": ")
        found = cohort.samples[name].value_counts()
        assert {f"{label}={count}" for label, count in found.items()} == set(counts.split("; "))
