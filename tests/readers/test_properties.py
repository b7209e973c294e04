import csv
import gzip
import io

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from omisig.readers import read_cohort

IDS = ["007", "7", "1e5", "12-A", "NA", "P 1", "ü2"]
FEATURES = ["alanine", "1,6-anhydroglucose", "β-alanine", "PC 34:1", 'a "b"', "BMI1", "x;y", "12.5"]


@settings(
    max_examples=80,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_every_spelling_reads_back_the_same(write, write_workbook, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    ids = data.draw(st.lists(st.sampled_from(IDS), min_size=3, unique=True))
    features = data.draw(st.lists(st.sampled_from(FEATURES), min_size=2, unique=True))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    values = rng.integers(-(10**6), 10**9, (len(ids), len(features))) / 100
    values[rng.random(values.shape) < 0.15] = np.nan
    values[0, 0] = 1.25
    groups = [("case", "control")[i % 2] for i in range(len(ids))]

    decimal, thousands = pick((".", ""), (",", ""), (".", ","), (",", "."), (",", "\u00a0"))
    marks = str.maketrans({".": decimal, ",": thousands})
    missing, pad = pick("", "NA", "----", "#N/A", "NaN"), pick("", " ")
    rows = [[pick("", "sample_id", "ID"), *features]]
    for sample, numbers in zip(ids, values, strict=True):
        cells = [missing if np.isnan(x) else f"{x:,.2f}".translate(marks) for x in numbers]
        rows.append([sample, *cells])
    sheet = None
    if pick(False, True):
        lines = [f"{group},{sample}" for sample, group in zip(ids, groups, strict=True)]
        sheet = write("\n".join(["group,tube", *lines[::-1], "case,extra"]), "sheet.csv")
    else:
        position = pick(1, len(rows[0]))
        for row, cell in zip(rows, ["group", *groups], strict=True):
            row.insert(position, cell)
    if pick(False, True):
        rows = [list(column) for column in zip(*rows, strict=True)]
    margin = pick([], [""])
    rows = [[*margin, *(f"{pad}{cell}{pad}" for cell in row), *margin] for row in rows]
    rows = pick([], [["Study 7"], []]) + rows + pick([], [[], ["* measured twice"]])

    separator = pick(",", ";", "\t", "workbook")
    if separator == "workbook":
        path = write_workbook(Data=rows)
    else:
        text, quoting = io.StringIO(), pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
        ending = pick("\n", "\r\n")
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
            rows
        )
        path = write(pick(bytes, gzip.compress)(text.getvalue().encode(pick("utf-8", "utf-8-sig"))))

    cohort = read_cohort(path, sheet, sample_columns=["group"])
    assert list(cohort.values.index) == ids
    assert list(cohort.values.columns) == features
    assert_array_equal(cohort.values, values)
    assert cohort.samples.to_dict("list") == {"group": groups}
    assert cohort.missing == np.isnan(values).sum()
