"""MZmine feature lists, legacy and modular: several columns for each raw file."""

import re
from collections.abc import Iterator
from itertools import chain

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import TABLE_ENDING, beside, covering, look_up
from omisig.readers.formats.export import Export, first_filled
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request

_ID = "row id|id"
_OF_A_FILE = re.compile(r"datafile:|.+ (Peak|Feature) |.+ # data points", re.IGNORECASE)
_QUANTITY = r"datafile:([^:]+):{0}|(.+?)(?: filtered)? (?:Peak|Feature) {0}"


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    table = required(_headers(source, request), source, "MZmine's peak areas").table()
    files = _files(table.header, "area") or _files(table.header, "height")
    if not files:
        raise InputError(f"{source.name} has no areas or heights. Export it again with them.")
    peaks = zip(table.cells("(row )?m z"), table.cells("row retention time|rt"), strict=True)
    names = first_filled(table.cells(_ID), ["_".join(filter(None, peak)) for peak in peaks])
    annotations = [c for c, name in enumerate(table.header) if not _OF_A_FILE.match(name)]
    export = Export.of_columns(table, list(files), names, annotations)
    export.ids = list(files.values())
    sheets = [] if request.sample_sheets else beside(source, rf".*meta_?data.*{TABLE_ENDING}")
    if found := covering(sheets, export.ids, export.notes):
        export.companions = [found[0]]
        export.sample_fields = look_up(found[1], export.ids, export.notes)
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    return chain(
        headers(source, request, "row (id|m z)", ".+ (peak|feature) (area|height)"),
        headers(source, request, "datafile:.+:.+"),
    )


def _files(header: list[str], quantity: str) -> dict[int, str]:
    """The raw file of each column that holds the quantity."""
    pattern = re.compile(_QUANTITY.format(quantity), re.IGNORECASE)
    return {c: m[1] or m[2] for c, name in enumerate(header) if (m := pattern.fullmatch(name))}
