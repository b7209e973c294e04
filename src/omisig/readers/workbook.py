"""Worksheets of an xlsx workbook as grids."""

import datetime
import io
import re
import warnings
import zipfile
from contextlib import AbstractContextManager, closing
from dataclasses import replace

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from omisig.readers.damage import reporting_damage
from omisig.readers.grid import Grid
from omisig.readers.limits import check_grid, check_unpacked
from omisig.readers.page import page_of_rows

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,9})(\d{1,12})"[^>/]*>')


class Workbook:
    def __init__(self, name: str, content: bytes) -> None:
        self.name, self._content = name, content
        with self._reporting_damage():
            _check_size(name, content)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible_sheets = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def grid(self, sheet: str) -> Grid:
        with self._reporting_damage():
            cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
            rows = cells.to_python(skip_empty_area=False)
        name = f"{self.name}, sheet {sheet!r}" if len(self.sheets) > 1 else self.name
        page = page_of_rows(name, [[_as_text(cell) for cell in row] for row in rows])
        return Grid.of(replace(page, sheet=sheet))

    def filled_with(self, grid: Grid, colours: set[str]) -> np.ndarray:
        """Which cells of an upright grid have one of the colours, written as RRGGBB."""
        import openpyxl

        shape = int(grid.page_rows.max()) + 1, int(grid.page_columns.max()) + 1
        filled = np.zeros(shape, bool)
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
        return reporting_damage(self.name, "xlsx workbook", "Save it again as xlsx or CSV.")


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
