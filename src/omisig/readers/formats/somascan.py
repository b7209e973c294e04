"""SomaScan's ADAT: below ^TABLE_BEGIN, the aptamers' fields, the samples' headings, and the samples."""

import numpy as np

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.kinds import EMPTY
from omisig.readers.cells.source import Source
from omisig.readers.formats.declared import with_controls
from omisig.readers.formats.export import Export
from omisig.readers.layout.request import Request


def recognise(source: Source, request: Request) -> bool:
    return source.opens_with(rb"\^HEADER")


def read(source: Source, request: Request) -> Cohort:
    text = source.text
    start = text.find(b"\n", max(text.find(b"^TABLE_BEGIN"), 0)) + 1
    grid = source.section(start, len(text))
    grid = grid[(grid.kinds != EMPTY).any(axis=1), :]
    top = grid.row(0) if grid.shape[0] else []
    corner = top.index("SeqId") if "SeqId" in top else 0
    labels = grid.column(corner)
    headings = grid.row(labels.index(""))[:corner] if "" in labels else []
    if "SampleId" not in headings:
        raise InputError(f"{source.name} has no ADAT table with SeqId and SampleId. Copy it again.")
    depth = labels.index("")
    samples = list(range(depth + 1, grid.shape[0]))
    features = (corner + 1 + np.flatnonzero(grid.kinds[0, corner + 1 :] != EMPTY)).tolist()
    export = Export.of_rows(grid, samples, features, (0, headings.index("SampleId")))
    export.sample_fields = [(name, grid[samples, :].column(c)) for c, name in enumerate(headings)]
    export.feature_fields = [(labels[row], grid[:, features].row(row)) for row in range(1, depth)]
    export.feature_fields += [
        ("name", cells) for name, cells in export.feature_fields if name == "Target"
    ]
    return with_controls(export, "calibrator|buffer|blank|qc").cohort(request)
