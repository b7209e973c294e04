"""Tell whether a plain table has its samples in rows or in columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from omisig.errors import InputError
from omisig.readers.cells.columns import positions_named
from omisig.readers.cells.kinds import WORD, count, is_number
from omisig.readers.layout.labels import holds_measurements, label_candidates
from omisig.readers.layout.request import SAMPLES_IN_COLUMNS, SAMPLES_IN_ROWS, Request
from omisig.readers.layout.sheets import best_key
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import (
    ANY_ID,
    FEATURE_FIELD,
    FEATURE_ID,
    PERSON_ID,
    SAMPLE_FIELD,
    SAMPLE_ID,
    SAMPLE_LIKE,
    UNITS,
    is_named,
    named,
)

# Features' levels differ far more than samples' do, unless the table was centred.
_TIMES_AS_SPREAD, _FEWEST_TO_COMPARE, _ENOUGH_TO_COMPARE = 3, 8, 200

_CORNER, _HEADINGS, _LABELS = "the first heading", "the headings", "the labels of groups"


class Orientation(NamedTuple):
    in_rows: bool
    evidence: str
    notes: tuple[str, ...] = ()


def find_orientation(table: Table, request: Request) -> Orientation:
    """Decide from the strongest evidence there is. A guess comes with a note."""
    if request.orientation != "auto":
        return Orientation(request.orientation == SAMPLES_IN_ROWS, "your choice")
    for evidence, for_rows, for_columns in _evidence(table, request):
        if for_rows != for_columns:
            return Orientation(bool(for_rows > for_columns), evidence)

    rows, columns = table.body.shape
    corner = table.header[0]
    cells = [cell.replace(",", ".") for cell in table.header[1:]]
    all_numbers = all(cell.lstrip("-").replace(".", "", 1).isdecimal() for cell in cells)
    if all_numbers and "." in "".join(cells) and not is_named(corner, f"|{ANY_ID}"):
        raise InputError(
            f"{table.name} starts with numbers where its header should be. Add a row of names, "
            "or pass --orientation if these are the names."
        )
    unnamed_rows = holds_measurements(table, 0)
    rows_are_words, columns_are_words = map(_are_words, (table.body.column(0), table.header[1:]))
    of_rows, of_columns = _spread_of_levels(table)
    if max(of_rows, of_columns) > _TIMES_AS_SPREAD * min(of_rows, of_columns):
        in_rows, evidence = of_columns > of_rows, "features differ more in level than samples do"
    elif rows_are_words != columns_are_words:
        in_rows, evidence = columns_are_words, "molecules' names differ in their letters"
    else:
        evidence = "the table's shape"
        # Features usually outnumber samples, but a table without row names cannot list features.
        in_rows = bool(rows < columns or unnamed_rows or is_named(corner, SAMPLE_ID))
    taken, other = ("rows", SAMPLES_IN_COLUMNS) if in_rows else ("columns", SAMPLES_IN_ROWS)
    note = (
        f"{table.name} does not say where its samples are, so they were taken to be its {taken}. "
        f"If that is wrong, pass --orientation {other}."
    )
    return Orientation(in_rows, f"a guess: {evidence}", (note,))


def _spread_of_levels(table: Table) -> tuple[float, float]:
    """The IQR, which blanks do not widen, of the rows' mean logs and of the columns'. Or zeros."""
    values = table.body[:_ENOUGH_TO_COMPARE, 1:_ENOUGH_TO_COMPARE].plain_numbers
    if min(values.shape) < _FEWEST_TO_COMPARE or (values < 0).any():
        return 0.0, 0.0
    logs = pd.DataFrame(np.log(np.where(values > 0, values, np.nan)))
    of_rows, of_columns = (logs.mean(axis=axis).quantile([0.25, 0.75]) for axis in (1, 0))
    return float(np.ptp(of_rows.to_numpy())), float(np.ptp(of_columns.to_numpy()))


def _are_words(labels: Sequence[str]) -> bool:
    """Molecules differ in their letters, while sample ids mostly differ in their digits."""
    first = labels[:200]
    return 2 * len({re.sub(r"\d+", "", label) for label in first}) > max(2, len(first))


def _evidence(table: Table, request: Request) -> Iterator[tuple[str, float, float]]:
    """Each kind, the strongest first, with its weights for samples in rows and in columns."""
    header, corner = table.header, table.header[0]
    candidates = label_candidates(table)
    sides = list(candidates.values())
    first_column = sides[0]

    def share_in_sheet(labels: Sequence[str]) -> float:
        sheets = request.sample_sheets
        key = best_key(sheets, labels) or best_key(sheets, labels, by_r=True)
        # One or two shared words are more likely group labels than ids.
        return key.overlap / len(labels) if key and key.overlap >= min(3, len(labels)) else 0

    if request.sample_sheets:
        yield "the sample sheet's ids", max(map(share_in_sheet, sides)), share_in_sheet(header[1:])
    for names in request.expected_features, request.sample_columns + request.feature_columns:
        if names:
            in_side = max(len(positions_named(side, names)) for side in sides)
            yield "the columns that were named", len(positions_named(header, names)), in_side
    if request.annotation_sheets:
        keys = [best_key(request.annotation_sheets, labels) for labels in (header, first_column)]
        in_header, in_side = (key.overlap if key and key.overlap > 2 else 0 for key in keys)
        yield "the annotations' names", in_header, in_side

    yield _CORNER, 0, is_named(corner, FEATURE_ID)
    above = [name for name, _ in table.upper_fields(table.body.page_columns[1:], "")]
    yield _LABELS, 0, bool(named(above, "(sample )?(group|label|condition|diagnosis)").any())
    words, numbers = table.body.kinds == WORD, is_number(table.body.kinds)
    # A row of words above columns of numbers labels samples, unless it describes features.
    numeric_columns = count(numbers[1:], axis=0) > 0
    if numeric_columns.sum() > 1 and words[0, numeric_columns].mean() > 0.5:
        describes_features = is_named(first_column[0], f"{UNITS}|{FEATURE_FIELD}")
        yield "a row of words above the numbers", describes_features, not describes_features
    annotating = named(header[1:], FEATURE_FIELD)
    yield (
        _HEADINGS,
        0,
        bool(annotating[:3].any()) and not is_named(corner, f"{SAMPLE_ID}|{PERSON_ID}"),
    )
    # A field is named once. "control" many times over is a label.
    side_fields = Counter(compress(first_column, named(first_column, SAMPLE_FIELD)))
    yield (
        _HEADINGS,
        (named(header[1:], SAMPLE_FIELD) & ~annotating).sum(),
        list(side_fields.values()).count(1),
    )
    yield (
        "the look of the ids",
        named(first_column, SAMPLE_LIKE).mean() > 0.5,
        named(header[1:], SAMPLE_LIKE).sum() > (len(header) - 1) / 2,
    )
    # A bare "Sample" in the corner may as well be the name of the header row.
    says_samples = is_named(corner, SAMPLE_FIELD) and not is_named(corner, f"id|{FEATURE_FIELD}")
    is_doubtful = is_named(corner, "samples?|index|idx|row|unnamed 0")
    yield _CORNER, says_samples and not is_doubtful, 0
    yield (
        "the id column",
        bool(request.id_column and positions_named(header, [request.id_column])),
        0,
    )
    two_or_three_labels = [
        cells for cells in sides if 1 < len(set(cells)) <= min(3, len(cells) / 2)
    ]
    yield _LABELS, bool(two_or_three_labels), 0
    yield _CORNER, is_named(corner, SAMPLE_ID) and len(first_column) < len(header), 0
