import gzip
import zipfile

import pytest
import xlsxwriter

from omisig.errors import InputError
from omisig.readers import read_cohort
from omisig.readers.cells import limits


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "a,1\n" * 1_100_000, "rows, and the limit"),
        (lambda: "a," * 1_100_000, "columns, and the limit"),
        (lambda: "a," * 500_000 + "\n" * 500_000, "cells, empty ones included"),
        (lambda: "sample_id,a\n" + "".join(f"S{i},1\n" for i in range(100_001)), "100,001 samples"),
        (lambda: gzip.compress(b"0" * 1_000_000) * 150, "unpacks to more than"),
        (lambda: gzip.compress(b"sample_id,a\nS1,1")[:-9], "incomplete gzip"),
        (lambda: b"PK\x03\x04 and no more", "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
    ],
)
def test_refused_files(read, make, message):
    with pytest.raises(InputError, match=message):
        read(make())


def test_workbook_with_a_far_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD900000", 1)
    with pytest.raises(InputError, match="cells, empty ones included"):
        read_cohort(tmp_path / "far.xlsx")


def test_workbook_that_unpacks_to_too_much(write_workbook, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    path = write_workbook(Data=[["sample_id", "a"], ["S1", 1]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("filler", b"0" * 5_000_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_cohort(path)


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(InputError, match="Check the path"):
        read_cohort(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is not a file"):
        read_cohort(tmp_path)
