"""Turn what a vendor's reader has located into a cohort, under the options that all of them take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from omisig.cohort import Cohort, Design
from omisig.errors import InputError, listing
from omisig.readers.assemble import assemble
from omisig.readers.cells import BELOW_DETECTION, says_nothing
from omisig.readers.columns import find_column, positions_named
from omisig.readers.grid import Grid
from omisig.readers.limits import check_cohort
from omisig.readers.names import numbered_repeats
from omisig.readers.request import Request
from omisig.readers.sheets import best_key
from omisig.readers.source import Source
from omisig.readers.table import Field, Table
from omisig.readers.vocabulary import GROUP_NAMES, ORIGINAL_ID, PERSON_ID, is_named, unwrapped

_NULLS = {"null", "-666"}  # an empty field in mzTab and MS-DIAL, and in GCT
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
    ) -> "Export":
        """From a table with a row for each feature, and samples under their ids."""
        ids = [table.header[column] for column in samples]
        fields = table.fields(annotations)
        return cls(table.body[:, samples].T, ids, names, [], fields, notes=list(table.notes))

    def cohort(self, request: Request) -> Cohort:
        check_cohort(self.block.name, *self.block.shape)
        if not (self.block.kinds >= BELOW_DETECTION).any():
            raise InputError(
                f"{self.block.name} holds no measured values. Export it again with the "
                "samples' intensities, or pass --format table if it is a plain table."
            )
        ids, fields, notes = self._chosen_ids(request), list(self.sample_fields), list(self.notes)
        unique = [own and new for own, new in zip(ids, numbered_repeats(ids), strict=True)]
        if unique != ids:
            repeats = dict.fromkeys(a for a, b in zip(ids, unique, strict=True) if a != b)
            notes.append(f"Repeated sample ids were all kept, and numbered: {listing(repeats)}.")
            fields.append((ORIGINAL_ID, ids))

        field_names = [name for name, _ in fields]
        asked = [n for n in request.sample_columns if not positions_named(field_names, [n])]
        aside = positions_named(self.names, asked)
        fields += [(self.names[column], self.block.column(column)) for column in aside]
        kept = np.delete(np.arange(len(self.names)), aside).tolist()
        cohort = assemble(
            self.block[:, kept],
            unique,
            [self.names[column] for column in kept],
            sample_fields=_without_nulls(fields, range(len(ids))),
            feature_fields=_without_nulls(self.feature_fields, kept),
            notes=notes,
            undetected=None if self.undetected is None else self.undetected[:, kept],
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


def _without_nulls(fields: list[Field], rows: Sequence[int]) -> list[Field]:
    cleaned = (
        (name, ["" if cells[row] in _NULLS else cells[row] for row in rows])
        for name, cells in fields
    )
    return [(name, cells) for name, cells in cleaned if name or any(cells)]
