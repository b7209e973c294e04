"""The long table: one row for each sample and feature."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from omisig.cohort import Cohort
from omisig.errors import InputError, listing
from omisig.readers.cells.columns import positions_named
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import EMPTY, count, is_number
from omisig.readers.cells.limits import check_grid
from omisig.readers.cells.page import page_of_numbers
from omisig.readers.formats.export import Export
from omisig.readers.layout.assemble import assemble
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Field, Table
from omisig.readers.layout.vocabulary import (
    ANY_ID,
    FEATURE_ID,
    PERSON_ID,
    SAMPLE_ID,
    is_named,
    named,
)
from omisig.spelling import fold

_WIDEST = 60
_VALUE = (
    r"((total|peak|raw|normali[sz]ed) )?"
    r"(value|intensity|area|height|abundance|conc(entration)?|counts?|expression|level|npx)"
)


class _Labels:
    """A column, as the number of each row's label. Labels are in order of first appearance."""

    def __init__(self, table: Table, column: int, spell: Callable[[str], str] = fold) -> None:
        encoded = table.body[:, [column]].text().dictionary_encode()
        spellings = pd.Index(encoded.dictionary.to_pylist())
        same = spellings.map(spell)
        self.column, self.names = column, spellings[~same.duplicated()].tolist()
        self.codes = same.factorize()[0][encoded.indices.to_numpy()]
        self.first_rows = np.flatnonzero(~pd.Index(self.codes).duplicated())

    def cells_of(self, other: _Labels) -> list[str] | None:
        """The other column's cell for each label, if no label has several."""
        codes = other.codes[self.first_rows]
        return [other.names[c] for c in codes] if (codes[self.codes] == other.codes).all() else None


def read_long_table(table: Table, request: Request) -> Cohort | None:
    """None for a table that is not long."""
    if len(table.header) > _WIDEST or not (keys := _key_columns(table, request)):
        return None
    labelled = (table.body.kinds[:, keys] != EMPTY).all(axis=1)
    table = replace(table, body=table.body[labelled, :])
    # Names that differ only in letter case are two features if a sample has both.
    for spell in fold, str:
        samples, features = _Labels(table, keys[0]), _Labels(table, keys[1], spell)
        places = samples.codes * len(features.names) + features.codes
        again = pd.Index(places).duplicated()
        if not again.any():
            break
    if not _cross(table, samples, features, int((~again).sum())):
        return None
    check_grid(table.name, len(samples.names), len(features.names))
    if again.any():
        row = int(again.argmax())
        raise InputError(
            f"{table.name}, {table.body.address(row, features.column)}: sample "
            f"{samples.names[samples.codes[row]]!r} has {features.names[features.codes[row]]!r} "
            "a second time. Give each measured sample its own id, and pass that as --id-column."
        )
    value = _value_column(table, request, samples, features)
    skipped = [value, features.column]
    if not positions_named([table.header[samples.column]], request.sample_columns):
        skipped.append(samples.column)
    of_samples, of_features, unused = _other_columns(table, samples, features, skipped)
    note = f"{table.name} is a long table, with its values in {table.header[value]!r}."
    if not labelled.all():
        note += f" Skipped {(~labelled).sum():,} row(s) that name no sample or no feature."
    if unused:
        note += f" Not used, as they describe no whole sample or feature: {listing(unused)}."
    cohort = assemble(
        _widened(table.body[:, [value]], places, len(samples.names), len(features.names)),
        samples.names,
        features.names,
        sample_fields=of_samples,
        feature_fields=of_features,
        notes=[*table.notes, note],
    )
    return replace(cohort, orientation="long")


def export_of_long_table(
    table: Table, sample: int, feature: int, value: int, repeats: str
) -> tuple[Export, Table]:
    """For a format that says which columns these are. Also gives each feature's first row."""
    labelled = (table.body.kinds[:, [sample, feature]] != EMPTY).all(axis=1)
    table = replace(table, body=table.body[labelled, :])
    samples, features = _Labels(table, sample), _Labels(table, feature, str)
    shape = len(samples.names), len(features.names)
    check_grid(table.name, *shape)
    places, cells = samples.codes * shape[1] + features.codes, table.body[:, [value]]
    block = _widened(cells, places, *shape)
    note = f"{table.name} is a long table, with its values in {table.header[value]!r}."
    if pd.Index(places).has_duplicates:
        ids = [samples.names[code] for code in samples.codes]
        by_place = pd.Series(cells.numbers(ids, [table.header[value]])[:, 0]).groupby(places)
        if repeats == "sum":
            merged = by_place.sum(min_count=1)
            note += " A molecule's several rows were added up."
        else:
            merged = by_place.max()
            for place in merged.index[merged > by_place.min()]:
                row, column = divmod(place, shape[1])
                raise InputError(
                    f"{table.name}: sample {samples.names[row]!r} has several values of "
                    f"{table.header[value]!r} for {features.names[column]!r}. Give each measured "
                    "sample its own id, and pass that as --id-column."
                )
        numbers = merged.reindex(range(shape[0] * shape[1])).to_numpy().reshape(shape)
        block = Grid.of(page_of_numbers(table.name, numbers))
    of_samples, of_features, _ = _other_columns(table, samples, features, [sample, value])
    export = Export(block, samples.names, features.names, of_samples, of_features)
    export.notes = [*table.notes, note]
    if not labelled.all():
        export.notes.append(
            f"Skipped {(~labelled).sum():,} row(s) that name no sample or no feature."
        )
    return export, replace(table, body=table.body[features.first_rows, :])


def _other_columns(
    table: Table, samples: _Labels, features: _Labels, skipped: list[int]
) -> tuple[list[Field], list[Field], list[str]]:
    """Those that describe a sample, those that describe a feature, and the names of the rest."""
    of_samples, of_features, unused = [], [], []
    for column, name in enumerate(table.header):
        if column in skipped:
            continue
        labels = _Labels(table, column)
        if cells := samples.cells_of(labels):
            of_samples.append((name, cells))
        elif cells := features.cells_of(labels):
            of_features.append((name, cells))
        else:
            unused.append(name)
    return of_samples, of_features, unused


def _key_columns(table: Table, request: Request) -> list[int]:
    """The columns that would name the samples and the features."""

    def columns(*patterns: str) -> list[int]:
        return [c for one in patterns for c in np.flatnonzero(named(table.header, one)).tolist()]

    features = columns(FEATURE_ID, "name|assay")
    if not features or request.orientation != "auto":
        return []
    samples = positions_named(table.header, [request.id_column] if request.id_column else [])
    samples += columns(SAMPLE_ID, "replicate( name)?", PERSON_ID, ANY_ID)
    return next(([column, features[0]] for column in samples if column != features[0]), [])


def _cross(table: Table, samples: _Labels, features: _Labels, n_pairs: int) -> bool:
    """Whether most samples have many of the features. Two annotations of a feature do not."""
    sizes = len(samples.names), len(features.names)
    if sizes[0] == 1:
        return sizes[1] > 1 and is_named(table.header[samples.column], f"{SAMPLE_ID}|{PERSON_ID}")
    return min(sizes) > 1 and n_pairs >= 1.5 * max(sizes) and 10 * n_pairs >= sizes[0] * sizes[1]


def _value_column(table: Table, request: Request, samples: _Labels, features: _Labels) -> int:
    numeric = np.flatnonzero(count(is_number(table.body.kinds), axis=0)).tolist()
    if chosen := positions_named(table.header, request.feature_columns):
        return chosen[0]
    numeric = [column for column in numeric if column not in (samples.column, features.column)]
    likely = [column for column in numeric if is_named(table.header[column], _VALUE)] or [
        column
        for column in numeric
        if not any(
            len(key.names) < len(key.codes) and key.cells_of(_Labels(table, column))
            for key in (samples, features)
        )
    ]
    if len(likely) != 1:
        raise InputError(
            f"{table.name} is a long table, and any of "
            f"{listing(table.header[c] for c in likely or range(len(table.header)))} could hold "
            "its values. Name that column with --feature-column."
        )
    return likely[0]


def _widened(values: Grid, places: np.ndarray, n_samples: int, n_features: int) -> Grid:
    """A pair without a row is an empty cell."""
    page = values.page
    origins = np.full(n_samples * n_features, -1)
    origins[places] = values.page_rows * page.width + values.page_columns[0]
    return Grid.of(page.rearranged(origins.reshape(n_samples, n_features)))
