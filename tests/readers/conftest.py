import pytest
from readers.exports import write_sheets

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
        return write_sheets(tmp_path / "book.xlsx", sheets)

    return write_workbook
