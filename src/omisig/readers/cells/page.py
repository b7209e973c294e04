"""How the cells of a file or worksheet are stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.readers.cells.kinds import (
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

    def rearranged(self, origins: np.ndarray) -> Page:
        """Rows by columns: where each cell comes from, or -1 for an empty one."""
        rows, width = origins.shape
        return replace(
            self,
            **self._taken(origins.ravel()),
            width=width,
            written_widths=np.full(rows, width),
            moved=(origins, self.width),
        )

    def _taken(self, origins: np.ndarray) -> dict[str, Any]:
        return {"cells": self.cells.take(pa.array(origins, mask=origins < 0)).fill_null("\n")}


@dataclass(frozen=True, eq=False)
class NumberPage(Page):
    """A page from a binary file. Its numbers become text only when they are shown.

    In `cells` they are empty. A page of nothing but numbers has no `cells`.
    """

    numbers: np.ndarray = field(kw_only=True)  # for each cell, and NaN for the others

    @cached_property
    def classified(self) -> tuple[np.ndarray, np.ndarray]:
        shape = len(self.written_widths), self.width
        numbers = self.numbers.reshape(shape)
        is_finite = np.isfinite(numbers)
        if len(self.cells):
            kinds, values = super().classified
            np.copyto(values, numbers, where=is_finite)
        else:
            kinds, values = np.full(shape, EMPTY, np.uint8), numbers
        kinds[is_finite], is_infinite = NUMBER, np.isinf(numbers)
        if is_infinite.any():
            kinds[is_infinite] = np.where(numbers[is_infinite] < 0, MISSING, INFINITE)
            values = np.where(kinds == MISSING, np.nan, values)
        return kinds, values

    def text(self, positions: np.ndarray) -> pa.Array:
        numbers = pa.array(self.numbers.flat[positions], from_pandas=True)
        others = super().text(positions) if len(self.cells) else ""
        return pc.coalesce(pc.cast(numbers, pa.string()), others)

    def _taken(self, origins: np.ndarray) -> dict[str, Any]:
        numbers = np.where(origins < 0, np.nan, self.numbers.flat[origins])
        return super()._taken(origins) | {"numbers": numbers}


def page_of_rows(name: str, rows: Sequence[Sequence[str]]) -> Page:
    """`rows` are all of one length."""
    width = len(rows[0]) if rows else 0
    cells = terminate(cell for row in rows for cell in row)
    return Page(name, cells, width, np.full(len(rows), width))


def page_of_numbers(name: str, values: np.ndarray) -> Page:
    rows, width = values.shape
    return NumberPage(name, terminate([]), width, np.full(rows, width), numbers=values)
