"""MS-DIAL alignment results: sample fields above the header, and class summaries at the right."""

from collections.abc import Iterator

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request

_ID = "alignment id"
_SUMMARIES = {"Average", "Stdev"}


def recognise(source: Source, request: Request) -> bool:
    return any(map(_last_annotation, _headers(source, request)))


def read(source: Source, request: Request) -> Cohort:
    header = required(_headers(source, request), source, "'Alignment ID'")
    corner = _last_annotation(header)
    if corner is None:
        raise InputError(f"{source.name} lacks MS-DIAL's Class row. Pass --format table.")
    table, columns, fields = header.framed(corner)
    kept = [i for i in range(len(columns)) if not any(c[i] in _SUMMARIES for _, c in fields)]
    annotations = [c for c in range(corner + 1) if c != table.find(_ID)]
    export = Export.of_columns(table, [columns[i] for i in kept], table.cells(_ID), annotations)
    export.sample_fields = [(name, [cells[i] for i in kept]) for name, cells in fields]
    if summaries := len(columns) - len(kept):
        export.notes.append(
            f"Left out {summaries} Average and Stdev columns, which are no samples."
        )
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    return headers(source, request, _ID, "average (rt|mz|ri)|metabolite name")


def _last_annotation(header: Header) -> int | None:
    return header.corner() or header.table().find("(ms ms|ei) spectrum")
