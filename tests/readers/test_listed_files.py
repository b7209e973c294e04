"""Real exports against the counts, groups and cells that FILES.tsv lists for them."""

import csv
import re

import pytest

from omisig.errors import InputError
from omisig.readers import read_cohort

REFUSED = {
    "GSE99709_series_matrix.txt.gz": "RNA-seq.*counts.csv.gz",
    "h.all.v7.0.symbols.gmt": "--pathways",
}
# The listed counts take twelve quantities of each injection for samples. See docs/formats.md.
BETTER = {
    "Batch1_LC.txt": {
        "samples": "23",
        "missing_cells": "21",
        "groups": "Sample Type: QC Level 1=1; QC Level 2=2; Sample=9; Zero Sample=3",
    }
}


def has_groups(samples, listed):
    name = re.match(r"(?:([^=;]+?): )?", listed)[1]
    items = (item.removeprefix(f"{name}: ").rsplit("=", 1) for item in listed.split("; "))
    expected = {label.replace("(empty)", ""): int(count) for label, count in items}
    for column in [name] if name else samples:
        counts = samples[column].value_counts()
        if all(counts.get(label.removeprefix(f"{column}:")) == n for label, n in expected.items()):
            return True
    return False


def test_every_listed_file(shared):
    with (shared / "formats/FILES.tsv").open(encoding="utf-8") as file:
        entries = [entry for entry in csv.DictReader(file, delimiter="\t") if entry["features"]]
    assert len(entries) > 20
    for entry in entries:
        path = shared / "formats" / entry["file"]
        if path.name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[path.name]):
                read_cohort(path)
            continue
        entry |= BETTER.get(path.name, {})
        cohort = read_cohort(path)
        listed = [int(entry[count]) for count in ("samples", "features", "missing_cells")]
        assert [*cohort.values.shape, cohort.missing] == listed, path
        if not entry["groups"].startswith("none"):
            for groups in entry["groups"].split(" || "):
                assert has_groups(cohort.samples, groups), path
        sample, feature, value = re.fullmatch(r"(.+) x (.+) = (.+)", entry["named_cell"]).groups()
        sample = re.sub(r".*bar code |\)$| Peak area$", "", sample)
        assert cohort.values.loc[sample, feature] == pytest.approx(float(value), rel=1e-10), path
