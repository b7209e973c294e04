"""Olink's wide workbook: the assays' fields above and below the samples, and QC columns at the right."""

from collections.abc import Iterator

import numpy as np

from omisig.cohort import Cohort
from omisig.readers.cells.kinds import EMPTY
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request
from omisig.readers.layout.vocabulary import named

_ID = r"oid\d+"
_OF_ASSAYS = (
    "panel( version)?|assay( warning)?|uniprot( id)?|olink id|unit|missing data freq|normalization"
    "|((max|plate|plate specific) )?lod.*|[lu]loq|(lowest|highest) quantifiable level"
)


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    grid, row = required(_headers(source, request), source, "a row of Olink ids")
    first = int((grid.kinds[row] != EMPTY).argmax())
    labels, is_assay = grid.column(first), named(grid.row(row), _ID)
    describes = named(labels, _OF_ASSAYS)
    features = np.flatnonzero(is_assay).tolist()
    is_filled = (grid.kinds[:, features] != EMPTY).any(axis=1)
    samples = [r for r in np.flatnonzero(is_filled & ~describes).tolist() if r > row and labels[r]]
    names = next(iter(np.flatnonzero(named(labels, "assay")).tolist()), row)
    export = Export.of_rows(grid, samples, features, (names, first))
    others = [c for c in np.flatnonzero(~is_assay).tolist() if c != first]
    headings = grid.row(names)
    export.sample_fields = [(headings[c], grid[samples, :].column(c)) for c in others]
    described = np.flatnonzero(describes).tolist()
    export.feature_fields = [(labels[r], grid[:, features].row(r)) for r in described]
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    return headers(source, request, "olink id", _ID)
