"""A rectangle of cells from a text file or a worksheet. Every format is read through it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from omisig.core.limits import LARGEST_VALUE, holds_huge
from omisig.errors import InputError
from omisig.readers.cells.decimals import read_local_numbers
from omisig.readers.cells.kinds import EMPTY, INFINITE, LOCAL_NUMBER, WORD, count, is_number
from omisig.readers.cells.page import Page

Selection = slice | Sequence[int] | np.ndarray


@dataclass(frozen=True, eq=False)
class Grid:
    """A view of a page. `grid[rows, columns]` and `grid.T` are views too, and copy no cell."""

    page: Page
    page_rows: np.ndarray
    page_columns: np.ndarray
    transposed: bool = False

    @classmethod
    def of(cls, page: Page) -> Grid:
        return cls(page, np.arange(len(page.written_widths)), np.arange(page.width))

    @property
    def name(self) -> str:
        return self.page.name

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = len(self.page_rows), len(self.page_columns)
        return (columns, rows) if self.transposed else (rows, columns)

    @property
    def T(self) -> Grid:
        return replace(self, transposed=not self.transposed)

    def __getitem__(self, key: tuple[Selection, Selection]) -> Grid:
        rows, columns = key[::-1] if self.transposed else key
        return replace(
            self, page_rows=self.page_rows[rows], page_columns=self.page_columns[columns]
        )

    def spelled(self, *, decimal: str = "", missing_words: str = "") -> Grid:
        """The same cells, with what their format says of decimals and of words for no value."""
        return replace(self, page=replace(self.page, decimal=decimal, missing_words=missing_words))

    def row(self, index: int) -> list[str]:
        """One row as stripped text."""
        return self[[index], :].text().to_pylist()

    def column(self, index: int) -> list[str]:
        if index not in self._columns_read:
            self._columns_read[index] = self.T.row(index)
        return list(self._columns_read[index])

    @cached_property
    def _columns_read(self) -> dict[int, list[str]]:
        return {}

    @cached_property
    def kinds(self) -> np.ndarray:
        """What each cell holds, as the constants of `cells`."""
        # Comparisons are several times quicker without gaps between the rows.
        return self._select(self.page.classified[0]).copy(order="K")

    def without_gaps(self) -> Grid:
        """Without the rows and columns that are empty."""
        filled = self.kinds != EMPTY
        return self[count(filled, axis=1) > 0, count(filled, axis=0) > 0]

    @property
    def plain_numbers(self) -> np.ndarray:
        """The value of each NUMBER, and NaN for every other kind."""
        return self._select(self.page.classified[1])

    def address(self, row: int, column: int) -> str:
        """Where a cell stands in the file, counting from one."""
        if self.transposed:
            row, column = column, row
        row, column = self.page_rows[row], self.page_columns[column]
        if self.page.moved:
            places, width = self.page.moved
            row, column = divmod(places[row, column], width)
        return f"row {row + 1}, column {column + 1}"

    def numbers(self, samples: Sequence[str], features: Sequence[str]) -> np.ndarray:
        """Read samples by features as float64, with NaN where a cell says it has no number.

        The labels name the cell in the error that a word or an infinity raises. The result may
        be a view of the page.
        """

        def place(position: int) -> str:
            row, column = divmod(position, self.shape[1])
            return (
                f"{self.name}, {self.address(row, column)}: "
                f"{features[column]!r} of sample {samples[row]!r}"
            )

        values = self.plain_numbers
        unusable = (self.kinds == WORD) | (self.kinds == INFINITE)
        # Between semicolons, even a plain 1.234 may be a thousand-odd.
        if self.page.separator == ";" or (self.kinds == LOCAL_NUMBER).any():
            numeric = is_number(self.kinds) & (self.kinds != INFINITE)
            positions = np.flatnonzero(numeric)
            values = values.copy(order="K")
            values[numeric] = read_local_numbers(
                self.text().take(positions),
                self.page.separator,
                self.page.decimal,
                lambda i: place(positions[i]),
            )
        if holds_huge(values):
            unusable |= np.abs(values) >= LARGEST_VALUE
        if unusable.any():
            first, total = int(unusable.argmax()), int(unusable.sum())
            row, column = divmod(first, self.shape[1])
            others = f" ({total:,} such cells in all)" if total > 1 else ""
            raise InputError(
                f"{place(first)} holds {self.row(row)[column][:40]!r}, which is not a finite "
                f"number of a plausible size{others}. Correct or empty the cell, or pass "
                "--sample-column if this is no feature."
            )
        return values

    def _select(self, array: np.ndarray) -> np.ndarray:
        selected = array[_as_slice(self.page_rows)][:, _as_slice(self.page_columns)]
        return selected.T if self.transposed else selected

    def text(self) -> pa.Array:
        """All cells as stripped text, row after row."""
        positions = self.page_rows[:, None] * self.page.width + self.page_columns
        positions = positions.T if self.transposed else positions
        return self.page.text(positions.ravel())


def _as_slice(positions: np.ndarray) -> slice | np.ndarray:
    """A run of consecutive positions can be selected without a copy."""
    if len(positions) and (np.diff(positions) == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions
