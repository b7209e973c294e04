"""Find a vendor's table by the names in its header."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from omisig.errors import InputError
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import EMPTY, WORD, count, is_number
from omisig.readers.cells.source import Source
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Field, Table, find_table
from omisig.readers.layout.vocabulary import named

_ROWS_SEARCHED, _COLUMNS_SEARCHED = 60, 250


class Header(NamedTuple):
    """A row of a whole file or worksheet."""

    grid: Grid
    row: int

    def table(self) -> Table:
        return find_table(self.grid[self.row :, :])

    def corner(self) -> int | None:
        """The column in which the sample fields above the header have their names."""
        for row in reversed(range(self.row)):
            filled = np.flatnonzero(self.grid.kinds[row] != EMPTY)
            if len(filled):
                return int(filled[0]) if len(filled) > 1 and filled[0] else None
        return None

    def framed(self, corner: int) -> tuple[Table, list[int], list[Field]]:
        """A table with annotations up to `corner`, its sample columns, and the fields above them."""
        grid, row = self
        filled = grid.kinds != EMPTY
        samples = (corner + 1 + np.flatnonzero(filled[:, corner + 1 :].any(axis=0))).tolist()
        above = [r for r in range(row) if filled[r, corner]]
        fields = [(grid.row(r)[corner], grid[:, samples].row(r)) for r in above]
        # A lone cell below the table is a remark.
        features = row + 1 + np.flatnonzero(count(filled[row + 1 :], axis=1) > 1)
        return Table(grid.row(row), grid[features, :]), samples, fields


def headers(source: Source, request: Request, *patterns: str) -> Iterator[Header]:
    """In each worksheet, the first row that has a name of every pattern."""
    for grid in [source.grid(request.sheet)] if request.sheet else source.grids():
        corner = grid[:_ROWS_SEARCHED, :_COLUMNS_SEARCHED]
        rows = np.flatnonzero((corner.kinds == WORD).any(axis=1))
        for pattern in patterns:
            if len(rows):
                found = named(corner[rows, :].text(), pattern)
                rows = rows[found.reshape(len(rows), -1).any(axis=1)]
        if len(rows):
            yield Header(grid, int(rows[0]))


def required(found: Iterator[Header], source: Source, what: str) -> Header:
    if header := next(found, None):
        return header
    raise InputError(f"{source.name} has no header with {what}. Check --format and --sheet.")


def mostly_words(table: Table) -> np.ndarray:
    """Which columns are text."""
    kinds = table.body.kinds
    return count(kinds == WORD, axis=0) > count(is_number(kinds), axis=0)
