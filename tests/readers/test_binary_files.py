import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal
from readers.exports import IDS, NAMES, VALUES, write_export

from omisig.errors import InputError
from omisig.readers import as_covariate, read_cohort
from omisig.readers.cells import limits


@pytest.fixture
def h5ad_with(tmp_path):
    def h5ad_with(name, make, kind="h5ad"):
        path = write_export(kind, tmp_path)
        with h5py.File(path, "a") as file:
            file.pop(name, None)
            if (made := make(file)) is not None and name not in file:
                file[name] = made
        return path

    return h5ad_with


def test_h5ad_layer(h5ad_with):
    path = h5ad_with("layers/counts", lambda _: 2 * VALUES)
    assert_array_equal(read_cohort(path, sheet="counts").values, 2 * VALUES)


def test_h5ad_categories_of_version_07(h5ad_with):
    def make(file):
        file["obs/__categories/group"] = ["x", "y"]
        return [1, -1, 0, 0]

    assert read_cohort(h5ad_with("obs/group", make)).samples.group.tolist() == ["y", "", "x", "x"]


def virtual(file, other):
    layout = h5py.VirtualLayout((4, 2), float)
    layout[:] = h5py.VirtualSource(other, "X", (4, 2))
    file.create_virtual_dataset("X", layout)


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("X", lambda file, other: h5py.ExternalLink(other, "X")),
        ("obs", lambda file, other: h5py.ExternalLink(other, "obs")),
        (
            "X",
            lambda file, other: file.create_dataset("X", (4, 2), "f8", external=[(other, 0, 64)]),
        ),
        ("X", virtual),
    ],
)
def test_h5ad_reads_no_other_file(h5ad_with, tmp_path, name, link):
    other = str(write_export("h5ad", tmp_path).rename(tmp_path / "other.h5"))
    with pytest.raises(InputError, match="links to data elsewhere"):
        read_cohort(h5ad_with(name, lambda file: link(file, other)))


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("X", (10**9, 2), "samples, and the limit"),
        ("X", (50_000, 500_000), "cells, empty ones included"),
        ("obs/group/codes", (10**10,), "unpacks to more than"),
    ],
)
def test_h5ad_that_declares_too_much(h5ad_with, name, shape, message):
    with pytest.raises(InputError, match=message):
        read_cohort(
            h5ad_with(name, lambda file: file.create_dataset(name, shape, "f8", chunks=True))
        )


def test_h5ad_with_an_index_outside_the_matrix(h5ad_with):
    with pytest.raises(InputError, match="damaged"):
        read_cohort(h5ad_with("X/indices", lambda _: [10**8] * 8, "h5ad old"))


@pytest.mark.parametrize(
    ("landmark", "offset", "damage"),
    [(b"GCOL", 16, bytes(16)), (b"\x19\x01\x01\0\x10", 1, b"\x0f")],
)
def test_h5ad_with_damaged_strings(tmp_path, landmark, offset, damage):
    content = bytearray(write_export("h5ad", tmp_path).read_bytes())
    start = content.index(landmark) + offset
    content[start : start + len(damage)] = damage
    (tmp_path / "damaged").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_cohort(tmp_path / "damaged")


def test_parquet_in_either_orientation_and_as_a_sheet(tmp_path):
    values = np.random.default_rng(0).lognormal(0, 30, (2, 4))
    pd.DataFrame(values, pd.Index(NAMES, name="metabolite"), IDS).to_parquet(tmp_path / "t")
    drawn = pd.date_range("2000-01-01", periods=4)
    pd.DataFrame({"id": IDS, "drawn": drawn}).to_parquet(tmp_path / "s")
    cohort = read_cohort(tmp_path / "t", tmp_path / "s")
    assert_array_equal(cohort.values, values.T)
    assert as_covariate(cohort.samples.drawn).tolist() == [36526, 36527, 36528, 36529]


@pytest.mark.parametrize("layout", ["wide", "long", "no ids"])
def test_parquet_reads_as_its_csv(tmp_path, layout):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(5, 1, (30, 6)), columns=[f"m{n}" for n in range(6)])
    table = table.mask(rng.random(table.shape) < 0.1)
    if layout != "no ids":
        table.insert(0, "sample_id", 100.0 + np.arange(30))
        table.insert(3, "group", ["ill", "well"] * 15)
    if layout == "long":
        table = table.melt(["sample_id", "group"], var_name="metabolite").dropna()
    elif layout == "wide":
        table = table.assign(
            age=rng.integers(40, 80, 30) / 2, m6=np.float32(0.1), m7=range(70, 100)
        )
    table.to_parquet(tmp_path / "t.parquet", index=False)
    text = table.to_csv(index=False).replace(".0,", ",")
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    found, expected = (read_cohort(tmp_path / name) for name in ("t.parquet", "t.csv"))
    assert len(found.values) == 30
    pd.testing.assert_frame_equal(found.values, expected.values, check_exact=True)
    pd.testing.assert_frame_equal(found.samples, expected.samples)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda: pa.nulls(2_000_000), "rows, and the limit"),
        (lambda: pa.DictionaryArray.from_arrays([0] * 500, ["x" * 10**4]), "unpacks to more than"),
        (lambda: pa.array([[1, 2]]), "hold lists"),
    ],
)
def test_refused_parquet(tmp_path, monkeypatch, column, message):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    pq.write_table(pa.table({"a": column()}), tmp_path / "t")
    with pytest.raises(InputError, match=message):
        read_cohort(tmp_path / "t")
