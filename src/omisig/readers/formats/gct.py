"""GCT 1.2 and 1.3: a version, a line of counts, then features by samples."""

import re

import numpy as np

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.cls import is_cls, with_classes
from omisig.readers.formats.companions import beside
from omisig.readers.formats.export import Export
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table


def recognise(source: Source, request: Request) -> bool:
    return source.opens_with(rb'#1\.[23]["\s,;]+\d')


def read(source: Source, request: Request) -> Cohort:
    grid = source.grid(request.sheet).without_gaps()
    counts = re.findall(r"\d{1,12}", " ".join(grid.row(1))) if grid.shape[0] > 2 else []
    if len(counts) not in (2, 4):
        raise InputError(f"{source.name} lacks GCT's second line, the counts of rows and columns.")
    # Version 1.2 has one annotation, the description, and no sample fields.
    features, samples, annotations, fields = [*map(int, counts), 1, 0][:4]
    rows, columns = np.subtract(grid.shape, (3 + fields, 1 + annotations))
    if (rows, columns) != (features, samples):
        raise InputError(
            f"{source.name} declares {features:,} features and {samples:,} samples, but holds "
            f"{rows:,} and {columns:,}. Check that it is complete, or correct its second line."
        )
    table = Table(grid.row(2), grid[3 + fields :, :])
    measured = range(1 + annotations, grid.shape[1])
    export = Export.of_columns(table, measured, table.body.column(0), range(1, 1 + annotations))
    export.sample_fields = [
        (grid.row(r)[0], grid[:, measured].row(r)) for r in range(3, 3 + fields)
    ]
    cohort = export.cohort(request)
    classes = None if any(map(is_cls, request.side_files)) else _classes_beside(source)
    return with_classes(cohort, classes) if classes else cohort


def _classes_beside(source: Source) -> Source | None:
    """Labels carry no ids, so only the name can show that they belong: p53.cls to p53_u95.gct."""
    fitting = [
        found
        for found in beside(source, r".*\.cls")
        if re.match(rf"{re.escape(found.path.stem)}[._-]", source.name) and is_cls(found)
    ]
    return max(fitting, key=lambda found: len(found.name), default=None)
