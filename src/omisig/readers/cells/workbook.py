"""Worksheets of an xlsx or xls workbook as grids."""

import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from omisig.errors import InputError
from omisig.readers.cells.damage import reporting_damage
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.limits import check_grid, check_unpacked
from omisig.readers.cells.page import page_of_rows

_Place = tuple[int, int]
XLSX, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,9})(\d{1,12})"[^>/]*>')


class Workbook:
    def __init__(self, name: str, content: bytes) -> None:
        self.name, self._content = name, content
        with self._reporting_damage():
            if content.startswith(XLSX):  # An xls sheet cannot pass 65,536 x 256 cells.
                _check_size(name, content)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible_sheets = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def grid(self, sheet: str) -> Grid:
        with self._reporting_damage():
            cells = self._book.get_sheet_by_name(sheet, load_merged_cells=True)
            rows = cells.to_python(skip_empty_area=False)
        name = f"{self.name}, sheet {sheet!r}" if len(self.sheets) > 1 else self.name
        text = [[_as_text(cell) for cell in row] for row in rows]
        _unmerge(text, cells.merged_cell_ranges)
        page = page_of_rows(name, text)
        return Grid.of(replace(page, sheet=sheet))

    def filled_with(self, grid: Grid, colours: set[str]) -> np.ndarray:
        """Which cells of an upright grid have one of the colours, written as RRGGBB."""
        import openpyxl

        shape = int(grid.page_rows.max()) + 1, int(grid.page_columns.max()) + 1
        filled = np.zeros(shape, bool)
        if self._content.startswith(XLS):
            raise InputError(f"The cell colours of {self.name} matter, so save it as xlsx.")
        # Its warnings are about styles and extensions that it would lose on saving.
        with self._reporting_damage(), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(self._content), read_only=True, keep_links=False
            )
            with closing(book):
                rows = book[grid.page.sheet].iter_rows(max_row=shape[0], max_col=shape[1])
                for row, cells in enumerate(rows):
                    fills = (getattr(cell.fill, "fgColor", None) for cell in cells)
                    filled[row] = [
                        str(getattr(f, "rgb", ""))[-6:].upper() in colours for f in fills
                    ]
        return filled[np.ix_(grid.page_rows, grid.page_columns)]

    def _reporting_damage(self) -> AbstractContextManager[None]:
        return reporting_damage(
            self.name, "workbook", "Save it as xlsx or CSV, without a password, or unzip it."
        )


def _unmerge(rows: list[list[str]], ranges: Sequence[tuple[_Place, _Place]]) -> None:
    """Give a merged cell's text to the cells that it covers, as a reader of the sheet would.

    A title or footnote is the only wide cell of its row, and stays one cell. A heading that spans
    several rows of the header moves to the lowest of them.
    """
    ranges = [(a, b) for a, b in ranges if a[0] < len(rows) and a[1] < len(rows[0])]
    wide = Counter(a[0] for a, b in ranges if a[1] < b[1])
    header = next((number for number, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    room = len(rows) * len(rows[0]) if rows else 0
    for (top, left), (bottom, right) in ranges:
        lines = rows[top : bottom + 1]
        width = min(right + 1, len(rows[0])) - left if wide[top] > 1 else 1
        room -= len(lines) * max(width, 1)
        if room < 0:  # Only in a damaged file do ranges overlap.
            return
        text, rows[top][left] = rows[top][left], ""
        for line in lines[:1] if left < right else lines[-1:] if top <= header else lines:
            line[left : left + width] = [text] * width


def _check_size(name: str, content: bytes) -> None:
    """Refuse before calamine allocates the whole rectangle up to a sheet's farthest cell."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked(name, len(content), sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        for part in archive.namelist():
            if not part.startswith("xl/worksheets/"):
                continue
            columns, rows = {b"A"}, {b"1"}
            for cell in _FILLED_CELL.finditer(archive.read(part)):
                columns.add(cell[1])
                rows.add(cell[2])
            check_grid(name, max(map(int, rows)), max(map(_column_number, columns)))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell).replace("\r\n", " ").replace("\n", " ")
