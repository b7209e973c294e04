"""Find the table in a grid: its header and its body, without titles, footnotes or gaps."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from omisig.errors import InputError, listing
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import EMPTY, count, is_number
from omisig.readers.cells.limits import check_grid
from omisig.readers.cells.page import page_of_rows
from omisig.readers.layout.headers import completed, stacked_header
from omisig.readers.layout.vocabulary import (
    ANY_ID,
    FEATURE_FIELD,
    FEATURE_ID,
    SAMPLE_FIELD,
    is_named,
    named,
)

Field = tuple[str, list[str]]  # a column's name and its cells
_FOOTNOTE = re.compile(r"[#*†‡]|(notes?|source|end)\b|.*: |(\S+ ){3}", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    header: list[str]
    body: Grid
    notes: tuple[str, ...] = ()
    upper_rows: tuple[int, ...] = ()  # of the page: classes or groups above the header

    @property
    def name(self) -> str:
        return self.body.name

    def find(self, pattern: str) -> int | None:
        """The first column with one of the pattern's names."""
        return next(iter(np.flatnonzero(named(self.header, pattern)).tolist()), None)

    def cells(self, pattern: str) -> list[str]:
        """The cells of that column, or empty ones if there is none."""
        column = self.find(pattern)
        return [""] * self.body.shape[0] if column is None else self.body.column(column)

    def upper_fields(self, page_columns: np.ndarray, default_name: str) -> list[Field]:
        """What the rows above the header say about these columns, if it tells them apart."""
        fields = []
        for row in self.upper_rows:
            line = Grid.of(self.body.page)[[row], :]
            name, cells = line.row(0)[self.body.page_columns[0]], line[:, page_columns].row(0)
            is_name = is_named(name, f"{SAMPLE_FIELD}|{FEATURE_FIELD}") and name not in cells
            if len(set(cells)) > 1:
                fields.append((name if is_name else default_name, cells))
        return fields

    def fields(self, columns: Iterable[int]) -> list[Field]:
        return [(self.header[column], self.body.column(column)) for column in columns]


def table_of_records(name: str, records: Sequence[Mapping[str, str]]) -> Table:
    """A row for each record, and a column for each key that any of them has."""
    header = list(dict.fromkeys(key for record in records for key in record))
    check_grid(name, len(records), len(header))
    rows = [[record.get(key, "") for key in header] for record in records]
    return Table(header, Grid.of(page_of_rows(name, rows)))


def find_table(grid: Grid, *, stacked: bool = False) -> Table:
    """If `stacked`, rows of classes or groups may stand above the names."""
    grid = grid.without_gaps()
    if grid.shape[0] < 2:
        raise InputError(f"{grid.name} holds no table. It needs a header and a row below it.")
    top, fields = _header_row(grid), []
    if stacked and not _lacks_corner(grid[top:, :]):
        top, *fields = (top + row for row in stacked_header(grid[top:, :]))
    bottom = _first_footnote(grid, top)
    if bottom - top < 2:
        raise InputError(f"{grid.name} has no rows below its header. Check that it is complete.")
    notes = []
    titles = [row for row in range(top) if row not in fields]
    for where, rows in ("above", titles), ("below", range(bottom, grid.shape[0])):
        if rows:
            first = " ".join(filter(None, grid.row(rows[0])))[:60]
            notes.append(f"{grid.name}: skipped {len(rows)} line(s) {where} the table: {first!r}.")

    above, upper_rows = grid[titles[-1:], :], tuple(grid.page_rows[fields].tolist())
    grid = grid[top:bottom, :].without_gaps()
    names_above = above[:, np.isin(above.page_columns, grid.page_columns)].text().to_pylist()
    header, body = completed(grid.row(0), names_above, grid[1:, :])
    if _lacks_corner(grid):
        header = ["", *header[:-1]]
    elif len(header) > 1 and not header[-1] and is_number(body.kinds[:, -1]).any():
        row = int(is_number(body.kinds[:, -1]).argmax())
        raise InputError(
            f"{grid.name}, {body.address(row, -1)}: a number stands past the end of the header. "
            "Name or delete that column, or quote any cell that contains the separator."
        )
    body = _without_repeated_header(header, body)
    short = _written_widths(body) <= body.page_columns[-1]
    if short.any():
        notes.append(
            f"{grid.name}: rows {listing(body.page_rows[short] + 1)} end early. "
            "Their last cells were read as empty."
        )
    return Table(header, body, tuple(notes), upper_rows)


def _written_widths(grid: Grid) -> np.ndarray:
    return grid.page.written_widths[grid.page_rows]


def _header_row(grid: Grid) -> int:
    """The first row that is about as full as the table. Titles fill a cell or two."""
    # The first cell counts as filled, because a table's corner is often empty.
    sizes = 1 + count(grid.kinds != EMPTY, axis=1) - (grid.kinds[:, 0] != EMPTY)
    full = np.quantile(sizes, 0.75, method="higher")
    top = int((sizes > max(full / 2, min(2, full - 1))).argmax())
    # In a narrow table, a header without its corner is as short as a title.
    if top and _lacks_corner(grid[top - 1 :, :]):
        cells = grid.row(top)
        is_data = is_number(grid.kinds[top, 1:]).any() or cells[-1] in grid.column(-1)[top + 1 :]
        if is_data and not is_named(cells[0], f"|{ANY_ID}|{FEATURE_ID}"):
            return top - 1
    return top


def _lacks_corner(grid: Grid) -> bool:
    """R writes no header cell above its row names."""
    widths = _written_widths(grid)
    return bool(
        widths[0] == grid.page_columns[-1]
        and (widths[1:] == widths[0] + 1).mean() > 0.5
        and (grid.kinds[0, :-1] != EMPTY).all()
    )


def _first_footnote(grid: Grid, top: int) -> int:
    """Where the closing remarks start. A lone name may instead be a row without values."""
    filled = count(grid.kinds != EMPTY, axis=1)
    sparse = (filled <= min(2, filled[top] - 2)) | (filled == 1) & (filled[top] > 1)
    is_data = ~sparse
    is_data[sparse] = is_number(grid.kinds[sparse, 1:]).any(axis=1)
    is_data[top] = True
    start = int(np.flatnonzero(is_data)[-1]) + 1
    widths, gaps = _written_widths(grid), np.diff(grid.page_rows) > 1
    double_spaced = gaps[top:].all()
    for row in range(start, min(start + 100, grid.shape[0])):
        set_apart = filled[row] == 1 and (
            widths[row] < widths[top] or (gaps[row - 1] and not double_spaced)
        )
        if set_apart or _FOOTNOTE.match(" ".join(filter(None, grid.row(row)))):
            return row
    return grid.shape[0]


def _without_repeated_header(header: list[str], body: Grid) -> Grid:
    """Tables pasted one under another repeat their header."""
    suspects = pc.indices_nonzero(pc.equal(body[:, :1].text(), header[0])).to_pylist()
    repeats = [row for row in suspects[:100] if body.row(row) == header]
    if len(repeats) == body.shape[0]:
        raise InputError(f"{body.name} only repeats its header. Check that it is complete.")
    return body[np.delete(np.arange(body.shape[0]), repeats), :] if repeats else body
