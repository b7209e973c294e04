import datetime

import pytest
import xlsxwriter

from omisig.readers import read_cohort


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    def read(table, samples=None, annotations=None, **options):
        return read_cohort(
            write(table),
            samples and write(samples, "sheet.csv"),
            annotations and write(annotations, "annotations.csv"),
            **options,
        )

    return read


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
            book.set_properties({"created": datetime.datetime(2020, 1, 1)})
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return write_workbook
