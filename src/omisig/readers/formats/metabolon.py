"""Metabolon workbooks: the old one with fields around the values, and the new one of three sheets."""

import re
from collections.abc import Iterator

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import look_up
from omisig.readers.formats.export import Export, first_filled
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request
from omisig.readers.layout.sheets import Key, best_key
from omisig.readers.layout.table import Table, find_table
from omisig.readers.layout.vocabulary import is_named

_ANNOTATIONS, _SAMPLES = "chemical annotations?", "sample meta data"
_FITTED = re.compile(r"imp|log|(?<!orig)scale", re.IGNORECASE)
_NAME, _NUMBER = "biochemical( name)?", "metabolite id"
_ALIAS = "(client|parent|orig)? (sample )?(id|identifier|name)"
# The corner cell names its row and then its column: "Group   HMDB".
_CORNER = re.compile(r"(.*?)\s*\b((?:HMDB|KEGG|PUBCHEM|CAS|CHEMSPIDER)\w*(?: ID)?)", re.IGNORECASE)


def recognise(source: Source, request: Request) -> bool:
    return _is_new(source) or any(_old_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    export = _read_new(source, request) if _is_new(source) else _read_old(source, request)
    export.block = export.block.spelled(decimal=".")
    export.aliases = [name for name, _ in export.sample_fields if is_named(name, _ALIAS)]
    if _FITTED.search(export.block.page.sheet):
        export.notes.append(
            f"{export.block.name} was scaled or imputed on all samples together, which can flatter "
            "a model. Prefer the unscaled sheet, 'OrigScale' or 'Peak Area Data'."
        )
    elif export.block.page.sheet:
        export.notes.append(f"Read {export.block.name}. Pass --sheet to read another.")
    return export.cohort(request)


def _sheet(source: Source, pattern: str) -> str | None:
    sheets = source.workbook.sheets if source.workbook else []
    return next((sheet for sheet in sheets if is_named(sheet, pattern)), None)


def _is_new(source: Source) -> bool:
    return bool(_sheet(source, _ANNOTATIONS) and _sheet(source, _SAMPLES))


def _read_new(source: Source, request: Request) -> Export:
    choices = ("peak area data", "batch normali[sz]ed data", ".*data")
    found = (_sheet(source, choice) for choice in choices)
    sheet = request.sheet or next((s for s in found if s and not is_named(s, _SAMPLES)), None)
    if sheet is None:
        raise InputError(f"{source.name} has no sheet 'Peak Area Data'. Name one with --sheet.")
    values, samples, chemicals = (
        find_table(source.grid(name))
        for name in (sheet, _sheet(source, _SAMPLES), _sheet(source, _ANNOTATIONS))
    )
    ids, codes = values.body.column(0), values.header[1:]
    export = Export(values.body[:, 1:], ids, codes, notes=list(values.notes))
    export.sample_fields = look_up(
        Key(samples, samples.find("parent sample name") or 0), ids, export.notes
    )
    if key := best_key([chemicals], codes, "CHEM_ID") or best_key([chemicals], codes):
        fields = look_up(key, codes, export.notes)
        export.feature_fields = [(chemicals.header[key.column], codes), *fields]
        names = (cells for name, cells in fields if is_named(name, "(bio)?chemical name"))
        export.names = first_filled(*names, codes)
    return export


def _old_headers(source: Source, request: Request) -> Iterator[Header]:
    found = headers(source, request, f"{_NAME}|{_NUMBER}", "comp id|(super|sub) pathway")
    return (header for header in found if header.corner())


def _read_old(source: Source, request: Request) -> Export:
    def rank(header: Header) -> tuple[bool, bool]:
        sheet = header.grid.page.sheet
        return bool(_FITTED.search(sheet)), "orig" not in sheet.lower()

    ranked = iter(sorted(_old_headers(source, request), key=rank))
    header = required(ranked, source, "'BIOCHEMICAL' below the sample fields")
    corner = header.corner() or 0
    table, samples, fields = header.framed(corner)
    names = list(table.header)
    if both := _CORNER.fullmatch(names[corner]):
        row_name, names[corner] = both.groups()
    else:
        row_name = "Group"
    table = Table(names, table.body)
    export = Export.of_columns(
        table, samples, first_filled(*map(table.cells, (_NAME, _NUMBER))), range(corner + 1)
    )
    export.sample_fields = [*fields, (row_name or "Group", export.ids)]
    export.ids = next((ids for name, ids in fields if is_named(name, "sample name")), fields[0][1])
    return export
