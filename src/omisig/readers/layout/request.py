"""What the caller has said about a table, handed to the reader of its format."""

from dataclasses import dataclass

from omisig.readers.cells.source import Source
from omisig.readers.layout.table import Table

SAMPLES_IN_ROWS, SAMPLES_IN_COLUMNS = "samples-in-rows", "samples-in-columns"
ORIENTATIONS = ("auto", SAMPLES_IN_ROWS, SAMPLES_IN_COLUMNS)


@dataclass(frozen=True)
class Request:
    """The options of `read_cohort`. A side file is a table for each of its worksheets."""

    sheet: str | None = None
    orientation: str = "auto"
    id_column: str | None = None
    sample_columns: tuple[str, ...] = ()
    feature_columns: tuple[str, ...] = ()
    expected_features: tuple[str, ...] = ()
    sample_sheets: tuple[Table, ...] = ()
    annotation_sheets: tuple[Table, ...] = ()
    side_files: tuple[Source, ...] = ()
