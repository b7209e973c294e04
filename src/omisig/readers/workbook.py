"""Worksheets of an xlsx workbook as grids."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from omisig.errors import InputError
from omisig.readers.cells import terminate
from omisig.readers.grid import Grid, Page
from omisig.readers.limits import check_grid, check_unpacked

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,9})(\d{1,12})"[^>/]*>')
# The last four are how zipfile reports bad offsets, unknown methods and passwords.
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, EOFError),
    *(OSError, ValueError, NotImplementedError, RuntimeError),
)


class Workbook:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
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
        width = len(rows[0]) if rows else 0
        text = terminate(_as_text(cell) for row in rows for cell in row)
        name = f"{self.name}, sheet {sheet!r}" if len(self.sheets) > 1 else self.name
        return Grid.of(Page(name, text, width, np.full(len(rows), width), separator=""))

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{self.name} is damaged or is no xlsx workbook. Save it again as xlsx or CSV."
            ) from error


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
