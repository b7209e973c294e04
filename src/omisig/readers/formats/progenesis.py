"""Progenesis QI: blocks of normalised and raw abundances, with each run's condition above it."""

from collections.abc import Iterator

import pandas as pd

from omisig.cohort import Cohort, Design
from omisig.readers.cells.kinds import EMPTY, count
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import named

_NORMALISED, _RAW = "normali[sz]ed abundance", "raw abundance"


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    grid, top = required(_headers(source, request), source, "normalised and raw abundances")
    banner, conditions = grid.row(top), grid.row(top + 1)
    first, second = (int(named(banner, block).argmax()) for block in (_NORMALISED, _RAW))
    table = Table(grid.row(top + 2), grid[top + 3 :, :])
    table = Table(table.header, table.body[count(table.body.kinds != EMPTY, axis=1) > 0, :])
    # The raw block is as wide as the other. Progenesis normalises to a run chosen among all of them.
    size = abs(second - first)
    samples, runs = range(second, min(second + size, len(banner))), {*table.header[first:][:size]}
    annotations = [c for c, name in enumerate(table.header) if name and name not in runs]
    export = Export.of_columns(table, samples, table.body.column(0), annotations[1:])
    groups = pd.Series([conditions[column] or None for column in samples]).ffill().fillna("")
    export.sample_fields, export.design = [("condition", list(groups))], Design(group="condition")
    export.notes.append(
        f"Read the raw abundances of {source.name}, since the others were normalised on all runs together."
    )
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    found = headers(source, request, _NORMALISED, _RAW)
    return (one for one in found if one.grid.shape[0] > one.row + 3)
