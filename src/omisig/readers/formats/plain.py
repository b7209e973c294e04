"""The plain table: measurements in either orientation, with other fields beside them."""

from dataclasses import dataclass, replace

import numpy as np

from omisig.cohort import Cohort
from omisig.errors import InputError, listing
from omisig.readers.cells.columns import find_column, positions_named
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import EMPTY, WORD, count, is_number
from omisig.readers.cells.limits import MARGIN, MAX_SAMPLES, check_limit
from omisig.readers.cells.source import Source
from omisig.readers.formats.long import read_long_table
from omisig.readers.layout.assemble import assemble
from omisig.readers.layout.coded import coded_columns
from omisig.readers.layout.foreign import foreign_columns
from omisig.readers.layout.labels import (
    counts_rows,
    feature_name_column,
    holds_measurements,
    sample_id_column,
)
from omisig.readers.layout.orientation import find_orientation
from omisig.readers.layout.request import SAMPLES_IN_COLUMNS, SAMPLES_IN_ROWS, Request
from omisig.readers.layout.sheets import best_key
from omisig.readers.layout.table import Table, find_table
from omisig.readers.layout.vocabulary import COUNTER, FEATURE_FIELD, SAMPLE_FIELD, SUMMARY, named
from omisig.spelling import fold


@dataclass(frozen=True)
class _Layout:
    """The table turned so that samples are rows, without the cells that label it."""

    ids: list[str]
    names: list[str]
    block: Grid
    id_fields: tuple[tuple[str, list[str]], ...] = ()
    notes: tuple[str, ...] = ()


def read_plain_table(source: Source, request: Request) -> Cohort:
    table = find_table(source.grid(request.sheet), stacked=True)
    if request.sheet is None and len(source.grids()) > 1:
        note = f"Read {table.name}, the largest one. Pass --sheet to read another."
        table = replace(table, notes=(*table.notes, note))
    return read_long_table(table, request) or _read_wide_table(table, request)


def _read_wide_table(table: Table, request: Request) -> Cohort:
    in_rows, evidence, guesses = find_orientation(table, request)
    notes = list(guesses)
    layout = _from_rows(table, request) if in_rows else _from_columns(table, request)
    if request.id_column:
        sheet_columns = [name for sheet in request.sample_sheets for name in sheet.header]
        row_names = [] if in_rows else table.body.column(0)
        find_column(dict.fromkeys(table.header + sheet_columns + row_names), request.id_column)
    if len(layout.ids) > MAX_SAMPLES + MARGIN:  # too many, whatever is set aside below
        check_limit(table.name, len(layout.ids), MAX_SAMPLES, "samples")

    key = best_key(request.sample_sheets, layout.ids, request.id_column)
    listed = set(key.table.body.column(key.column)) if key else set()
    forced = positions_named(layout.names, request.feature_columns + request.expected_features)
    declared = _declared_fields(layout, request, key.table.header if key else [])
    declared[forced] = False
    is_sample = ~_describes_features(layout, ~declared, listed)
    samples = layout.block[is_sample, :]
    worded = _holds_words(samples)
    worded[forced] = False
    coded = coded_columns(samples, ~(declared | worded))
    coded[forced] = False
    foreign = foreign_columns(samples, layout.names, ~(declared | worded | coded))
    foreign[forced] = False
    is_feature = ~(declared | worded | coded | foreign)

    ids, names = np.array(layout.ids, object), np.array(layout.names, object)
    features = layout.block[:, is_feature]
    unasked = ~is_feature
    unasked[positions_named(layout.names, request.sample_columns)] = False
    numeric = np.zeros_like(unasked)
    numeric[unasked] = is_number(samples[:, unasked].kinds).any(axis=0)
    for aside, sentence in (
        (
            names[numeric & ~coded & ~foreign],
            "sample data, not features (--feature-column keeps one)",
        ),
        (names[foreign], "unlike the features in name and size (--feature-column keeps one)"),
        (names[coded], "scores or codes, being small whole numbers (--feature-column keeps one)"),
        (names[unasked & ~numeric], "sample data, because they hold no numbers"),
        (ids[~is_sample], "feature annotations, not samples"),
    ):
        if len(aside):
            shown = listing((name or "unnamed" for name in aside), 20)
            notes.append(f"Set aside as {sentence}: {shown}.")
    sample_fields = [(names[c], samples.column(c)) for c in np.flatnonzero(~is_feature).tolist()]
    sample_fields += [
        (name, np.array(cells)[is_sample].tolist()) for name, cells in layout.id_fields
    ]
    feature_fields = [(ids[r], features.row(r)) for r in np.flatnonzero(~is_sample).tolist()]
    block = layout.block[is_sample, is_feature]
    if in_rows:
        feature_fields += table.upper_fields(block.page_columns, "class")
    else:
        sample_fields += table.upper_fields(block.page_columns, "group")
    cohort = assemble(
        block,
        ids[is_sample].tolist(),
        names[is_feature].tolist(),
        sample_fields=sample_fields,
        feature_fields=feature_fields,
        notes=[*table.notes, *layout.notes, *notes],
    )
    orientation = SAMPLES_IN_ROWS if in_rows else SAMPLES_IN_COLUMNS
    return replace(cohort, orientation=orientation, orientation_evidence=evidence)


def _from_rows(table: Table, request: Request) -> _Layout:
    column = sample_id_column(table, request)
    if column is not None:
        return _labelled(table, column, request)
    if request.sample_sheets:
        raise InputError(
            f"{table.name} has no column of sample ids to join the sample sheet by. "
            "Add one, or name it with --id-column."
        )
    ids = [str(row + 1) for row in range(table.body.shape[0])]
    note = f"{table.name} has no id column, so samples were numbered. --id-column names one."
    return _Layout(ids, table.header, table.body, notes=(note,))


def _from_columns(table: Table, request: Request) -> _Layout:
    column = feature_name_column(table, request)
    notes = []
    if holds_measurements(table, column) and not request.id_column:
        notes.append(
            f"The numbers in column {table.header[column]!r} were taken as the features' names. "
            "If they are measurements, add a column of names."
        )
    across = _labelled(table, column, Request())
    layout = _Layout(across.names, across.ids, across.block.T, notes=tuple(notes))
    if request.id_column and (rows := positions_named(layout.names, [request.id_column])):
        relabelled = _labelled(Table(layout.names, layout.block), rows[0], request)
        # Annotation columns have no cell in the row of ids, and keep their header.
        ids = [new or old for new, old in zip(relabelled.ids, layout.ids, strict=True)]
        return replace(relabelled, ids=ids)
    return layout


def _labelled(table: Table, column: int, request: Request) -> _Layout:
    """Take one column out of a table to label its rows."""
    names = list(table.header)
    name, labels = names.pop(column), table.body.column(column)
    block = table.body[:, np.delete(np.arange(len(table.header)), column)]
    # One column may serve as both the id and the subject.
    is_asked_for = positions_named([name], request.sample_columns)
    return _Layout(labels, names, block, ((name, labels),) if is_asked_for else ())


def _declared_fields(layout: _Layout, request: Request, sheet_columns: list[str]) -> np.ndarray:
    """Which columns are sample data by their name, whatever they hold."""
    declared = named(layout.names, f"{SAMPLE_FIELD}|{SUMMARY}")
    declared[positions_named(layout.names, request.sample_columns)] = True
    if in_sheet := {fold(name) for name in sheet_columns if name}:
        declared |= np.array([fold(name) in in_sheet for name in layout.names], bool)
    for column in np.flatnonzero(named(layout.names, COUNTER))[:10].tolist():
        declared[column] |= counts_rows(layout.names[column], layout.block.column(column))
    return declared


def _describes_features(layout: _Layout, candidates: np.ndarray, listed: set[str]) -> np.ndarray:
    """Which rows are annotations of the features (m/z, pathway, unit), and not samples."""
    kinds = layout.block.kinds
    words, numbers = kinds == WORD, is_number(kinds)
    measured = candidates & (count(numbers, axis=0) > 0)
    word_counts, number_counts, filled_counts = (
        count(cells if measured.all() else cells & measured, axis=1)
        for cells in (words, numbers, kinds != EMPTY)
    )
    wordy = 2 * word_counts > filled_counts
    by_name = named(layout.ids, FEATURE_FIELD)
    has_label = words[:, ~candidates].any(axis=1)  # such as a group, which makes it a sample
    if layout.block.transposed:
        by_name |= named(layout.ids, SAMPLE_FIELD) & ~named(layout.ids, r"case|control|qc|.*\d")
        for row in np.flatnonzero(named(layout.ids, COUNTER))[:10].tolist():
            cells = layout.block[:, candidates].row(row)
            by_name[row] |= counts_rows(layout.ids[row], cells)
    else:
        by_name &= ~has_label | wordy
        # Further down than the first sample, a row of words is a sample with bad cells.
        wordy = np.logical_and.accumulate(wordy | by_name)
    by_name |= named(layout.ids, SUMMARY)
    is_listed = np.array([label in listed for label in layout.ids], bool)
    is_remark = np.array([not label for label in layout.ids], bool) & (number_counts == 0)
    return (wordy & ~has_label | by_name) & ~is_listed | is_remark


def _holds_words(block: Grid) -> np.ndarray:
    """Which columns are text. Numbers with a stray word are a feature, and raise an error later."""
    words, numbers = count(block.kinds == WORD, axis=0), count(is_number(block.kinds), axis=0)
    worded = words > numbers
    for column in np.flatnonzero(worded & (numbers > 0))[:MARGIN].tolist():
        # One word all along, among numbers, is an unknown way of saying "no value".
        cells = block[block.kinds[:, column] == WORD, [column]].column(0)
        worded[column] = len(set(cells)) > 1
    return worded
