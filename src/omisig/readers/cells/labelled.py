"""The data files of SPSS and Stata."""

import io

import numpy as np
import pandas as pd

from omisig.readers.cells.damage import reporting_damage
from omisig.readers.cells.limits import check_grid
from omisig.readers.cells.page import Page, page_of_rows

SPSS = (b"$FL2", b"$FL3")
# From Stata 13; and the releases 113 to 115, which are followed by a byte order and a 1.
STATA = (
    b"<stata_dta>",
    *(bytes([release, order, 1]) for release in (113, 114, 115) for order in (1, 2)),
)


def labelled_page(name: str, content: bytes) -> Page:
    """Coded values become their labels, and those that the file declares missing are empty."""
    import pyreadstat

    read = pyreadstat.read_sav if content.startswith(SPSS) else pyreadstat.read_dta
    with reporting_damage(name, "SPSS or Stata file", "Save it again, or as xlsx."):
        about = read(io.BytesIO(content), metadataonly=True)[1]
        check_grid(name, about.number_rows or 0, about.number_columns or 0)
        table = read(io.BytesIO(content), apply_value_formats=True, formats_as_category=False)[0]
    rows = [list(map(_text, row)) for row in table.itertuples(index=False)]
    return page_of_rows(name, [list(table.columns), *rows])


def _text(value: object) -> str:
    if pd.isna(value):
        return ""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)
