import csv
import gzip

import numpy as np
import pandas as pd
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
