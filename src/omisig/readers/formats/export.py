"""Turn what a vendor's reader has located into a cohort, under the options that all of them take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from omisig.cohort import Cohort, Design
from omisig.errors import InputError, listing
from omisig.readers.cells.columns import find_column, positions_named
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import BELOW_DETECTION, EMPTY, WORD, count, is_number, says_nothing
from omisig.readers.cells.limits import check_cohort
from omisig.readers.cells.source import Source
from omisig.readers.layout.assemble import assemble
from omisig.readers.layout.names import numbered_repeats
from omisig.readers.layout.request import Request
from omisig.readers.layout.sheets import best_key
from omisig.readers.layout.table import Field, Table
from omisig.readers.layout.vocabulary import (
    GROUP_NAMES,
    ORIGINAL_ID,
    PERSON_ID,
    is_named,
    named,
    unwrapped,
)

_NULLS = {"null", "-666"}  # an empty field in mzTab and MS-DIAL, and in GCT
_TOTAL = "(grand )?total|sum|mean|average"
_COVARIATE = rf"sex|gender|age|race|ethnicity|batch|time( point)?|sample (source|type)|{PERSON_ID}"


@dataclass
class Export:
    """`block` is samples by features. `aliases` are sample fields that a sheet may use as ids."""

    block: Grid
    ids: list[str]
    names: list[str]
    sample_fields: list[Field] = field(default_factory=list)
    feature_fields: list[Field] = field(default_factory=list)
    aliases: Sequence[str] = ()
    design: Design = field(default_factory=Design)
    roles: np.ndarray | None = None
    undetected: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    companions: list[Source] = field(default_factory=list)

    @classmethod
    def of_columns(
        cls, table: Table, samples: Sequence[int], names: list[str], annotations: Iterable[int]
    ) -> Export:
        """From a table with a row for each feature, and samples under their ids."""
        ids = [table.header[column] for column in samples]
        fields = table.fields(annotations)
        return cls(table.body[:, samples].T, ids, names, [], fields, notes=list(table.notes))

    @classmethod
    def of_rows(
        cls, grid: Grid, samples: Sequence[int], features: Sequence[int], corner: tuple[int, int]
    ) -> Export:
        """From a row for each sample. `corner` is the row of feature names and the column of ids."""
        ids, names = grid[samples, :].column(corner[1]), grid[:, features].row(corner[0])
        return cls(grid[samples, features], ids, names)

    def cohort(self, request: Request) -> Cohort:
        check_cohort(self.block.name, *self.block.shape)
        if not _measured(self.block).any():
            raise InputError(
                f"{self.block.name} holds no measured values. Export it again with the "
                "samples' intensities, or pass --format table if it is a plain table."
            )
        return self._measurements(request)._assembled(request)

    def _measurements(self, request: Request) -> Export:
        """Set aside what was asked for, and what people add to an export: remarks, units, totals."""
        field_names = [name for name, _ in self.sample_fields]
        asked = [n for n in request.sample_columns if not positions_named(field_names, [n])]
        extra_rows, extra_columns = _added(self.block, self.ids), _added(self.block.T, self.names)
        labels = [*compress(self.ids, extra_rows), *compress(self.names, extra_columns)]
        notes = (
            [f"Set aside as totals or text, not measurements: {listing(labels)}."] if labels else []
        )
        extra_columns[positions_named(self.names, asked)] = True
        if not all(self.names):  # Such as a row of units for the annotations.
            extra_columns |= (np.array(self.names) == "") & (self.block.kinds == EMPTY).all(axis=0)
        rows, columns = (np.flatnonzero(~extra).tolist() for extra in (extra_rows, extra_columns))
        of_samples = [
            (self.names[c], self.block.column(c)) for c in np.flatnonzero(extra_columns).tolist()
        ]
        of_features = [
            (self.ids[r], self.block.row(r)) for r in np.flatnonzero(extra_rows).tolist()
        ]
        return replace(
            self,
            block=self.block[rows, columns],
            ids=[self.ids[row] for row in rows],
            names=[self.names[column] for column in columns],
            sample_fields=_without_nulls(self.sample_fields + of_samples, rows),
            feature_fields=_without_nulls(self.feature_fields + of_features, columns),
            roles=None if self.roles is None else self.roles[rows],
            undetected=None if self.undetected is None else self.undetected[np.ix_(rows, columns)],
            notes=self.notes + notes,
        )

    def _assembled(self, request: Request) -> Cohort:
        ids, fields, notes = self._chosen_ids(request), list(self.sample_fields), list(self.notes)
        unique = [own and new for own, new in zip(ids, numbered_repeats(ids), strict=True)]
        if unique != ids:
            repeats = dict.fromkeys(a for a, b in zip(ids, unique, strict=True) if a != b)
            notes.append(f"Repeated sample ids were all kept, and numbered: {listing(repeats)}.")
            fields.append((ORIGINAL_ID, ids))
        cohort = assemble(
            self.block,
            unique,
            self.names,
            sample_fields=fields,
            feature_fields=self.feature_fields,
            notes=notes,
            undetected=self.undetected,
        )
        if self.roles is not None:
            cohort.roles[:] = self.roles
        return replace(cohort, design=self.design, sources=tuple(s.path for s in self.companions))

    def _chosen_ids(self, request: Request) -> list[str]:
        """The ids that were asked for, or else those that the sample sheet knows best."""
        fields = dict(self.sample_fields)
        options = [self.ids, *(fields[name] for name in self.aliases if name in fields)]
        if request.id_column:
            in_sheets = [name for sheet in request.sample_sheets for name in sheet.header]
            name = find_column(dict.fromkeys([*fields, *in_sheets]), request.id_column)
            options = [fields[name]] if name in fields else options

        def overlap(ids: list[str]) -> int:
            key = best_key(request.sample_sheets, ids, request.id_column)
            return key.overlap if key else 0

        return first_filled(max(options, key=overlap), self.ids)


def first_filled(*columns: Sequence[str]) -> list[str]:
    """For each row, the first cell that is not empty."""
    return [next(filter(None, cells), "") for cells in zip(*columns, strict=True)]


def likely_group(factors: Sequence[Field]) -> str | None:
    """Of a study's factors, the one that most likely holds its groups."""

    def rank(name: str) -> tuple[bool, bool]:
        bare = unwrapped([name])[0]
        return not is_named(bare, "|".join(GROUP_NAMES)), is_named(bare, _COVARIATE)

    def divides(cells: list[str]) -> bool:
        labels = np.array(cells, object)[~says_nothing(cells)]
        return 1 < len(set(labels)) <= min(10, len(labels) - 1)

    return min((name for name, cells in factors if divides(cells)), key=rank, default=None)


def _added(block: Grid, labels: list[str]) -> np.ndarray:
    """Which rows are totals, or hold words and no measurement."""
    has_words = count(block.kinds == WORD, axis=1) > 0
    return has_words & (count(_measured(block), axis=1) == 0) | named(labels, _TOTAL)


def _measured(block: Grid) -> np.ndarray:
    return is_number(block.kinds) | (block.kinds == BELOW_DETECTION)


def _without_nulls(fields: list[Field], rows: Sequence[int]) -> list[Field]:
    cleaned = (
        (name, ["" if cells[row] in _NULLS else cells[row] for row in rows])
        for name, cells in fields
    )
    return [(name, cells) for name, cells in cleaned if name or any(cells)]
