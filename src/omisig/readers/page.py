"""How the cells of a file or worksheet are stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.readers.cells import (
    EMPTY,
    INFINITE,
    MISSING,
    NUMBER,
    WORD,
    classify,
    matches,
    stripped,
    terminate,
)


@dataclass(frozen=True, eq=False)
class Page:
    """All cells of a file or worksheet, row after row, padded to one width."""

    name: str
    cells: pa.StringArray  # as `terminate` stores them
    width: int
    written_widths: np.ndarray  # cells in each row before padding
    separator: str = ""  # of a text file
    sheet: str = ""  # of a workbook
    decimal: str = ""  # the format's decimal mark, if it has one
    missing_words: str = ""  # a pattern of the format's own ways to say "no value"
    moved: tuple[np.ndarray, int] | None = None  # each cell's place in the file, and its width

    @cached_property
    def classified(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's kind and value."""
        kinds, values = classify(self.cells, self.width)
        if self.missing_words:
            words = np.flatnonzero((kinds == WORD) | (kinds == INFINITE))
            excused = words[matches(self.text(words), self.missing_words)]
            kinds[excused], values[excused] = MISSING, np.nan
        shape = len(self.written_widths), self.width
        return kinds.reshape(shape), values.reshape(shape)

    def text(self, positions: np.ndarray) -> pa.Array:
        return stripped(self.cells.take(positions))


@dataclass(frozen=True, eq=False)
class NumberPage(Page):
    """A matrix from a binary file. Its numbers become text only when they are shown."""

    values: np.ndarray = field(kw_only=True)

    @cached_property
    def classified(self) -> tuple[np.ndarray, np.ndarray]:
        kinds = np.full(self.values.shape, NUMBER, np.uint8)
        kinds[np.isnan(self.values)], kinds[np.isinf(self.values)] = EMPTY, INFINITE
        return kinds, self.values

    def text(self, positions: np.ndarray) -> pa.Array:
        numbers = pa.array(self.values.flat[positions], from_pandas=True)
        return pc.cast(numbers, pa.string()).fill_null("")


def page_of_rows(name: str, rows: Sequence[Sequence[str]]) -> Page:
    """`rows` are all of one length."""
    width = len(rows[0]) if rows else 0
    cells = terminate(cell for row in rows for cell in row)
    return Page(name, cells, width, np.full(len(rows), width))


def page_of_numbers(name: str, values: np.ndarray) -> Page:
    rows, width = values.shape
    return NumberPage(name, terminate([]), width, np.full(rows, width), values=values)
