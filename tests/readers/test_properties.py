import csv
import gzip
import io
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from omisig.errors import InputError
from omisig.readers import as_covariate, read_cohort, read_names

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


SEEDS = [
    b'Title\nsample_id,group,age,"a,b",c\nS1,x,2020-01-05,1.5,<LOD\nS2,y,3/4/21,"2,000.5",4\n* note',
    b"Metabolite;m/z;S1;S2\nLabel;;x;y\na;90,1;1,5;NA\nb;91;1.234,5;4",
    b"a\tb\nS1\t1\t2\nS2\t3\t4",
]
PIECES = [*(bytes([byte]) for byte in b',,;\t\n\n\r" .-e07#\0\xff'), b"", b"NA", b"id", b"1e999"]


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(content) + 1)
        content[start : start + rng.choice([0, 0, 1, 3, 20])] = rng.choice(PIECES)
    return bytes(content)


@pytest.mark.parametrize("seed", range(3))
def test_damaged_text_gives_a_cohort_or_an_input_error(write, seed):
    rng = random.Random(seed)
    for _ in range(40):
        table = write(mutated(rng.choice(SEEDS), rng))
        side = write(mutated(rng.choice(SEEDS), rng), "side.csv")
        options = [{}, {"samples": side}, {"annotations": side}, {"id_column": "a"}]
        with suppress(InputError):
            read_names(side)
        with suppress(InputError):
            cohort = read_cohort(table, **rng.choice(options))
            assert not np.isinf(cohort.values.to_numpy()).any()
            for name in cohort.samples:
                as_covariate(cohort.samples[name])


def test_damaged_archives_give_a_cohort_or_an_input_error(write, write_workbook):
    rng = random.Random(0)
    book = write_workbook(Data=[["sample_id", "a"], ["S1", 1]]).read_bytes()
    for content in [book, gzip.compress(SEEDS[0], mtime=0)] * 40:
        damaged = bytearray(content)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        with suppress(InputError):
            read_cohort(write(bytes(damaged)))
