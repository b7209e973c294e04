"""Choose the column of a plain table that names its rows."""

import numpy as np

from omisig.readers.cells.columns import positions_named
from omisig.readers.cells.kinds import WORD, is_number
from omisig.readers.layout.request import Request
from omisig.readers.layout.sheets import best_key
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import (
    ANY_ID,
    COUNTER,
    FEATURE_FIELD,
    FEATURE_ID,
    PERSON_ID,
    SAMPLE_FIELD,
    SAMPLE_ID,
    is_named,
    named,
)

_CANDIDATES = 30
_ROWS_SEEN = 1_000


def label_candidates(table: Table) -> dict[int, list[str]]:
    """The cells of columns that could name rows: the first, and those of words or ids."""
    kinds = table.body.kinds[:_ROWS_SEEN]
    possible = (kinds == WORD).sum(axis=0) > is_number(kinds).sum(axis=0)
    possible |= named(table.header, f"{ANY_ID}|{FEATURE_ID}")
    possible[0] = True
    columns = np.flatnonzero(possible)[:_CANDIDATES].tolist()
    return {column: table.body.column(column) for column in columns}


def counts_rows(name: str, cells: list[str]) -> bool:
    """Whether a column is a row counter, of which a filtered table keeps only some numbers."""
    return (
        bool(cells)
        and all(cell.isdecimal() for cell in cells)
        and (
            len(set(cells)) == len(cells)
            and is_named(name, COUNTER)
            and (not name or int(cells[-1][:18]) - int(cells[0][:18]) == len(cells) - 1)
        )
    )


def holds_measurements(table: Table, column: int) -> bool:
    """Whether a column is mostly numbers, under a name that does not make them labels."""
    return bool(is_number(table.body.kinds[:, column]).mean() > 0.5) and not is_named(
        table.header[column], f"{COUNTER}|{ANY_ID}|{FEATURE_FIELD}"
    )


def sample_id_column(table: Table, request: Request) -> int | None:
    """The column of sample ids when samples are rows, or None if the table has none."""
    if chosen := _chosen(table, request):
        return chosen[0]
    features = positions_named(table.header, request.feature_columns + request.expected_features)
    candidates = {c: cells for c, cells in label_candidates(table).items() if c not in features}
    asked_for = positions_named(table.header, request.sample_columns)

    def rank(column: int) -> int:
        name, cells = table.header[column], list(filter(None, candidates[column]))
        distinct = len(set(cells)) / max(1, len(cells))
        if is_named(name, SAMPLE_ID):
            return 6 if distinct == 1 or column not in asked_for else 0
        if counts_rows(name, cells):
            return 1
        if is_named(name, PERSON_ID):  # a person may well give several samples
            return 3 if distinct == 1 else 0
        if column in asked_for:
            return 0
        if is_named(name, f"|{ANY_ID}"):
            return (5 if column == 0 else 3) if distinct > 0.5 else 0
        if is_named(name, SAMPLE_FIELD):
            return 0
        if (table.body.kinds[:, column] == WORD).mean() > 0.5:
            if column == 0:
                return 4 if distinct > 0.75 else 0
            return 2 if len(set(cells)) == table.body.shape[0] > 2 else 0
        return 4 if any(cell.isdecimal() and cell[0] == "0" != cell for cell in cells) else 0

    ranks = {column: rank(column) for column in candidates}
    overlaps = dict.fromkeys(candidates, 0)
    for column, cells in candidates.items():
        key = best_key(request.sample_sheets, cells, request.id_column)
        # Groups and counters overlap with a sheet too, without being ids.
        if key and (ranks[column] > 1 or 2 * key.overlap > len(cells)):
            overlaps[column] = key.overlap
    usable = [column for column in candidates if ranks[column] or overlaps[column]]
    return max(usable, key=lambda c: (ranks[c] != 1, overlaps[c], ranks[c]), default=None)


def feature_name_column(table: Table, request: Request) -> int:
    """The column of feature names when features are rows."""
    if chosen := _chosen(table, request):
        return chosen[0]
    candidates = label_candidates(table)
    known = {*request.expected_features, *request.feature_columns}

    def rank(column: int) -> tuple[int, int]:
        name, cells = table.header[column], candidates[column]
        if column:
            is_name = is_named(name, f"name|{FEATURE_ID}") or not is_named(name, FEATURE_FIELD)
            fitness = 2 if is_name and 2 * len(set(cells)) > len(cells) else 0
        else:
            fitness = 1 if counts_rows(name, cells) or holds_measurements(table, 0) else 3
        return len(known.intersection(cells)), fitness

    return max(candidates, key=rank)


def _chosen(table: Table, request: Request) -> list[int]:
    return positions_named(table.header, [request.id_column] if request.id_column else [])
