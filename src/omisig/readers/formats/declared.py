"""Exports that a short declaration describes: with columns for each sample, or a row for each value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from omisig.cohort import SAMPLE, STANDARD, Cohort
from omisig.errors import listing
from omisig.readers.cells.columns import positions_named
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export, first_filled
from omisig.readers.formats.landmarks import Header, headers, mostly_words, required
from omisig.readers.formats.long import export_of_long_table
from omisig.readers.layout.request import Request
from omisig.readers.layout.sheets import file_stem
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import FEATURE_FIELD, named

_HEADING = "heading"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    signature: tuple[str, ...]
    """Columns that the header must have, as patterns for `named`."""
    names: tuple[str, ...]
    """The first of these columns that is filled names a feature. Those joined by " + " are joined."""
    missing_words: str = ""

    def recognise(self, source: Source, request: Request) -> bool:
        return any(self._headers(source, request))

    def read(self, source: Source, request: Request) -> Cohort:
        header = required(self._headers(source, request), source, "this format's columns")
        if self.missing_words:
            header = header._replace(grid=header.grid.spelled(missing_words=self.missing_words))
        return self._export(header.table(), request).cohort(request)

    def _headers(self, source: Source, request: Request) -> Iterator[Header]:
        found = headers(source, request, *self.signature)
        return (one for one in found if self._has_values(one.grid.row(one.row)))

    def _has_values(self, header: list[str]) -> bool:
        return True

    def _export(self, table: Table, request: Request) -> Export:
        raise NotImplementedError

    def _feature_names(self, table: Table) -> list[str]:
        def joined(patterns: str) -> list[str]:
            rows = zip(*map(table.cells, patterns.split(" + ")), strict=True)
            return ["_".join(filter(None, cells)) for cells in rows]

        return first_filled(*map(joined, self.names))


@dataclass(frozen=True, kw_only=True)
class Wide(Declaration):
    quantities: Mapping[str, str] = field(default_factory=dict)
    """By preference: a name, and the regular expression that cuts a sample's id from a heading.

    Without any, the samples are all columns of numbers other than the `annotations`.
    """
    annotations: str = "name"
    ending: str = ""
    """What the program appends to such a sample's id."""

    def _has_values(self, header: list[str]) -> bool:
        return not self.quantities or bool(self._quantities_in(header))

    def _quantities_in(self, header: list[str]) -> dict[str, dict[int, str]]:
        """For each quantity, its columns and their samples."""
        found = {}
        for quantity, pattern in self.quantities.items():
            matches = (re.fullmatch(pattern, name, re.IGNORECASE) for name in header)
            if samples := {column: match[1] for column, match in enumerate(matches) if match}:
                found[quantity] = samples
        return found

    def _export(self, table: Table, request: Request) -> Export:
        if self.quantities:
            samples, note = self._chosen_quantity(table, request)
            # A heading that holds a sample's id is another of its quantities, and no annotation.
            any_id = "|".join(map(re.escape, samples.values()))
            of_a_sample = re.compile(rf"(?<![^\W_])({any_id})(?![^\W_])")
            annotations = [c for c, name in enumerate(table.header) if not of_a_sample.search(name)]
        else:
            known = "|".join([FEATURE_FIELD, self.annotations, *self.signature])
            annotating = named(table.header, known) | mostly_words(table)
            annotations = np.flatnonzero(annotating).tolist()
            columns = np.flatnonzero(~annotating).tolist()
            samples = {c: table.header[c].removesuffix(self.ending) for c in columns}
            shown = listing((table.header[column] for column in annotations), 20)
            note = f"Set aside as feature annotations, not samples: {shown}."
        export = Export.of_columns(table, list(samples), self._feature_names(table), annotations)
        headings, export.ids = export.ids, list(map(file_stem, samples.values()))
        # Files of one name in two folders are two samples.
        if len(set(export.ids)) < len(set(headings)):
            export.ids = headings
        if export.ids != headings:
            export.sample_fields, export.aliases = [(_HEADING, headings)], [_HEADING]
        export.notes.append(note)
        return export

    def _chosen_quantity(self, table: Table, request: Request) -> tuple[dict[int, str], str]:
        found = self._quantities_in(table.header)
        others = list(found)
        chosen = others.pop(next(iter(positions_named(others, request.feature_columns)), 0))
        note = f"Read the {chosen!r} columns of {table.name}."
        if others:
            note += f" It also has {listing(others)}: --feature-column chooses one."
        return found[chosen], note


@dataclass(frozen=True, kw_only=True)
class Long(Declaration):
    """The signature is the sample's column, the feature's, and the value's. Each lists its names by
    preference, with | between them."""

    repeats: Literal["same", "sum"] = "same"
    """A sample's several rows for one feature repeat its value, or are parts of it."""
    also: str = ""
    """A further column that it must have, where a plain long table could have the other three."""
    standards: tuple[str, str] | None = None
    """A column, and its labels for the rows of internal standards."""
    controls: str = ""
    """The labels in `SampleType` of wells that hold no subject's sample."""

    def _has_values(self, header: list[str]) -> bool:
        return not self.also or bool(named(header, self.also).any())

    def _export(self, table: Table, request: Request) -> Export:
        sample, feature, value = (_preferred(table, names) for names in self.signature)
        asked = positions_named(table.header, [request.id_column] if request.id_column else [])
        sample = next(iter(asked), sample)
        value = next(iter(positions_named(table.header, request.feature_columns)), value)
        if self.standards:
            table = _without_standards(table, *self.standards)
        export, of_features = export_of_long_table(table, sample, feature, value, self.repeats)
        export.names = first_filled(self._feature_names(of_features), export.names)
        return with_controls(export, self.controls)


def with_controls(export: Export, labels: str) -> Export:
    """As standards, since the maker has already applied them: they must not filter or correct again."""
    for name, cells in export.sample_fields:
        if labels and named([name], "sample type")[0]:
            export.roles = np.where(named(cells, labels), STANDARD, SAMPLE).astype(object)
    return export


def _without_standards(table: Table, column: str, labels: str) -> Table:
    is_standard = named(table.cells(column), labels)
    if is_standard.all() or not is_standard.any():
        return table
    note = f"Left out {is_standard.sum():,} row(s) of internal standards."
    return Table(table.header, table.body[~is_standard, :], (*table.notes, note))


def _preferred(table: Table, names: str) -> int:
    return next(found for name in names.split("|") if (found := table.find(name)) is not None)
