"""Nightingale's results: flags at the left, ids, then the biomarkers below their units and groups."""

from collections.abc import Iterator

import numpy as np

from omisig.cohort import Cohort
from omisig.readers.cells.kinds import EMPTY
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request
from omisig.readers.layout.vocabulary import named

_ID, _SUCCESS = "sample id", "success %"


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    # The sheets of tags have the same frame, and follow that of the results.
    found = sorted(_headers(source, request), key=lambda one: "tag" in one.grid.page.sheet.lower())
    grid, row = required(iter(found), source, "'Sample id' above 'Success %'")
    corner = int(named(grid.row(row), _ID).argmax())
    labels = grid.column(corner)
    describes = named(labels, f"unit|{_SUCCESS}|(sub)?group")
    samples = [r for r in range(row + 1, len(labels)) if labels[r] and not describes[r]]
    features = (corner + 1 + np.flatnonzero(grid.kinds[row, corner + 1 :] != EMPTY)).tolist()
    export = Export.of_rows(grid, samples, features, (row, corner))
    above = grid.row(max(row - 1, 0))
    export.sample_fields = [(above[c], grid[samples, :].column(c)) for c in range(corner)]
    described = np.flatnonzero(describes).tolist()
    export.feature_fields = [(labels[r], grid[:, features].row(r)) for r in described]
    if grid.page.sheet:
        export.notes.append(f"Read {grid.name}. Pass --sheet to read another.")
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    for grid, row in headers(source, request, _ID):
        if named(grid[row : row + 4, :20].text(), _SUCCESS).any():
            yield Header(grid, row)
