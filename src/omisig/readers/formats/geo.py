"""GEO series matrix: !Sample_ lines, then a table of probes by samples."""

import re
from collections import defaultdict

from omisig.cohort import Cohort, Design
from omisig.errors import InputError, listing
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import aligned
from omisig.readers.formats.export import Export, likely_group
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table, find_table, table_of_records

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"
_SAMPLE_LINE = re.compile(r'^"?!Sample_(\w+)"?\t(.*)', re.MULTILINE)
_SUPPLEMENT = re.compile(r"^!Series_supplementary_file\t.*/([^/\n\"]+)", re.MULTILINE)
_BREAK_IN_A_FIELD = re.compile(r'\n(?!"?!|\n)')
_ACCESSION = "geo_accession"
_DESCRIPTIONS = (_ACCESSION, "title", "source_name_ch1", "source_name_ch2", "description")


def recognise(source: Source, request: Request) -> bool:
    return is_series_matrix(source)


def is_series_matrix(source: Source) -> bool:
    return source.opens_with(rb"!(Series|Sample)_\w+\"?\t|" + _BEGIN)


def read(source: Source, request: Request) -> Cohort:
    text = source.text
    begin, end = text.find(_BEGIN), text.rfind(_END)
    if not 0 <= begin < end:
        raise InputError(f"{source.name} has no complete series matrix table. Download it again.")
    preamble = text[:begin].decode()
    start, end = text.index(b"\n", begin) + 1, text.rfind(b"\n", 0, end) + 1
    if text.count(b"\n", start, end) < 2:
        files = listing(_SUPPLEMENT.findall(preamble))
        raise InputError(
            f"{source.name} describes its samples, but its table is empty, as is usual for "
            "RNA-seq. GEO keeps the values in the series' supplementary files"
            f"{f' ({files})' if files else ''}. Give one of those as the table, and this "
            "file with --samples."
        )
    table = find_table(source.section(start, end))
    export = Export.of_columns(table, range(1, len(table.header)), table.body.column(0), [])
    described = sample_sheet(source)
    fields = described.fields(range(len(described.header)))
    accessions = dict(fields).get(_ACCESSION, [])
    fields = aligned([field for field in fields if field[0] != _ACCESSION], accessions, export.ids)
    export.sample_fields = fields if accessions else []
    export.aliases = ["title", "description"]
    traits = [field for field in export.sample_fields if field[0] not in _DESCRIPTIONS]
    export.design = Design(group=likely_group(traits) or likely_group(export.sample_fields))
    return export.cohort(request)


def sample_sheet(source: Source) -> Table:
    preamble = source.text.partition(_BEGIN)[0].decode()
    return table_of_records(source.name, _samples(_BREAK_IN_A_FIELD.sub(" ", preamble)))


def _samples(preamble: str) -> list[dict[str, str]]:
    """A trait may stand on another line for each sample, so it is filed by its key."""
    samples: dict[int, dict[str, str]] = defaultdict(dict)
    for line, cells in _SAMPLE_LINE.findall(preamble):
        if line not in _DESCRIPTIONS and not line.startswith("characteristics"):
            continue
        for position, quoted in enumerate(cells.split("\t")):
            key, value = line, quoted.strip('" ')
            if line not in _DESCRIPTIONS and ":" in value:
                key, value = map(str.strip, value.split(":", 1))
                key += " (ch2)" if line.endswith("ch2") else ""
            if value:
                sample = samples[position]
                sample[key] = f"{sample[key]}; {value}" if key in sample else value
    return list(samples.values())
