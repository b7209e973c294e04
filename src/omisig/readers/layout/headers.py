"""Headers of more than one row."""

from itertools import compress

import numpy as np

from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import WORD, count, is_number
from omisig.readers.layout.vocabulary import (
    ANY_ID,
    FEATURE_FIELD,
    FEATURE_ID,
    SAMPLE_FIELD,
    is_named,
    named,
)

_DEEPEST, _ROWS_SEEN = 3, 100
_GROUP = "group|class|label|condition"


def stacked_header(grid: Grid) -> list[int]:
    """The row that tells the columns apart, and then any rows of classes or groups above it.

    A banner, whose words each stand once at the start of their columns, is left out.
    """
    numeric = count(is_number(grid[1:_ROWS_SEEN, :].kinds), axis=0) > 0
    numeric[0] = False
    fields: list[int] = []
    for row in range(min(_DEEPEST, grid.shape[0] - 1)):
        cells = grid.row(row)
        said = list(filter(None, compress(cells, numeric)))
        are_words = 2 * (grid.kinds[row, numeric] == WORD).sum() > len(said)
        if row and not (are_words or is_named(cells[0], ANY_ID)):
            break
        repeats = len(set(said)) < len(said)
        if 2 * len(set(said)) > numeric.sum() and not (repeats and is_named(cells[0], _GROUP)):
            return [row, *fields]
        fields += [row] * repeats
    return [0]


def completed(header: list[str], above: list[str], body: Grid) -> tuple[list[str], Grid]:
    """Give nameless columns the names that stand a row too high, or on a row of their own.

    The first is left of a banner over the features. pandas writes the second for its index.
    """
    header = list(header)
    known = f"{ANY_ID}|{FEATURE_ID}|{SAMPLE_FIELD}|{FEATURE_FIELD}"
    blank = [column for column, name in enumerate(header[: len(above)]) if not name]
    for column in np.array(blank, int)[named([above[c] for c in blank], known)]:
        header[column] = above[column]
    for row in range(min(_DEEPEST, body.shape[0] - 1)):
        filled = np.flatnonzero(body.kinds[row]).tolist()
        if 2 * len(filled) >= len(header) or any(header[column] for column in filled if column):
            continue
        cells = body.row(row)
        if is_named(cells[0], f"{ANY_ID}|{FEATURE_ID}"):
            header = [cell or name for cell, name in zip(cells, header, strict=True)]
            return header, body[np.delete(np.arange(body.shape[0]), row), :]
    return header, body
