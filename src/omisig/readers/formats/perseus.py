"""A Perseus matrix: rows that start with #!{...} give each column's type and categories."""

import re

from omisig.cohort import Cohort, Design
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export, first_filled, likely_group
from omisig.readers.formats.landmarks import headers
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table

_ANNOTATION = re.compile(r"#!\{(?:[CN]:)?(.*?)\}(.*)")


def recognise(source: Source, request: Request) -> bool:
    return any(headers(source, request, r"#!\{type\}.*"))


def read(source: Source, request: Request) -> Cohort:
    grid = source.grid(request.sheet).without_gaps()
    found = {r: m for r, cell in enumerate(grid.column(0)) if (m := _ANNOTATION.fullmatch(cell))}
    fields = {match[1]: [match[2], *grid.row(row)[1:]] for row, match in found.items()}
    if "Type" not in fields:
        raise InputError(f"{source.name} lacks Perseus's #!{{Type}} row. Pass --format table.")
    types, table = fields.pop("Type"), Table(grid.row(0), grid[max(found) + 1 :, :])
    samples = [column for column, kind in enumerate(types) if kind == "E"]
    texts = [table.body.column(column) for column, kind in enumerate(types) if kind == "T"]
    numbers = [f"row {row + 1}" for row in range(table.body.shape[0])]
    others = (column for column, kind in enumerate(types) if kind != "E")
    export = Export.of_columns(table, samples, first_filled(*texts, numbers), others)
    fields.pop("Description", None)
    export.sample_fields = [(name, [cells[c] for c in samples]) for name, cells in fields.items()]
    export.design = Design(group=likely_group(export.sample_fields))
    return export.cohort(request)
