"""mzTab-M: MTD lines describe the assays, and SML rows hold a value for each."""

import re

from omisig.cohort import Cohort, Design
from omisig.errors import InputError
from omisig.readers.cells.delimited import split_text
from omisig.readers.cells.kinds import is_number
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export, likely_group
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table, find_table, table_of_records

_METADATA = re.compile(r"^MTD\t *([^\t\n]*[^\s]) *\t([^\t\n]*)", re.MULTILINE)
_ASSAY_COLUMN = re.compile(r"(?:smallmolecule_)?abundance_(assay\[\d+\])")
_SAMPLE, _RUN = "sample", "ms_run"


def recognise(source: Source, request: Request) -> bool:
    return source.opens_with(rb"MTD\t *mzTab-")


def read(source: Source, request: Request) -> Cohort:
    table = _molecules(source)
    assays = {
        c: m[1] for c, name in enumerate(table.header) if (m := _ASSAY_COLUMN.fullmatch(name))
    }
    annotations = [c for c, name in enumerate(table.header) if c > 1 and "abundance_" not in name]
    export = Export.of_columns(table, list(assays), table.body.column(1), annotations)

    pairs = _METADATA.findall(source.text.decode())
    metadata = {key: value.strip() for key, value in pairs if value.strip() != "null"}
    levels = _levels(metadata)
    named = zip(assays.values(), export.ids, strict=True)
    export.ids = [metadata.get(assay) or column for assay, column in named]
    records = [{**_origin(metadata, assay), **levels.get(assay, {})} for assay in assays.values()]
    described = table_of_records(source.name, records)
    fields = described.fields(range(len(described.header)))
    export.sample_fields = [(name, cells) for name, cells in fields if any(cells)]
    export.aliases = [_RUN, _SAMPLE]
    export.design = Design(group=likely_group(fields[2:]), subject=_SAMPLE)
    return export.cohort(request)


def _molecules(source: Source) -> Table:
    """The summary table, or the table of features in a file that identifies no molecules."""
    lines = source.text.split(b"\n")
    for header, row in (b"SMH\t", b"SML\t"), (b"SFH\t", b"SMF\t"):
        kept = [line if line.startswith((header, row)) else b"" for line in lines]
        if sum(map(bool, kept)) > 1:
            table = find_table(split_text(source.name, b"\n".join(kept), "\t"))
            # xcms writes a row of nulls where it has identified nothing.
            values = table.body[:, [bool(_ASSAY_COLUMN.fullmatch(one)) for one in table.header]]
            if is_number(values.kinds).any():
                return table
    raise InputError(
        f"{source.name} has no measured values in SML or SMF rows. Export mzTab-M with abundances. "
        "A proteomics mzTab file must be saved as a plain table."
    )


def _origin(metadata: dict[str, str], assay: str) -> dict[str, str]:
    sample = metadata.get(f"{assay}-sample_ref", "")
    run = metadata.get(f"{assay}-ms_run_ref", "").split("|")[0].strip()
    file_name = re.split(r"[/\\]", metadata.get(f"{run}-location", ""))[-1]
    return {_SAMPLE: metadata.get(sample, sample), _RUN: file_name}


def _levels(metadata: dict[str, str]) -> dict[str, dict[str, str]]:
    """Each assay's study variables, by factor. Before version 2.1 there is just one factor."""
    factors = {}
    for key, references in metadata.items():
        if key.endswith("-group_refs"):
            factors[key.removesuffix("-group_refs")] = _name(metadata.get(references, references))
        if group := key.removesuffix("-study_variable_refs") if "variable_refs" in key else "":
            for variable in re.findall(r"study_variable\[\d+\]", references):
                factors[variable] = _name(metadata.get(group, group))
    levels: dict[str, dict[str, str]] = {}
    for key, references in metadata.items():
        if key.endswith("-assay_refs"):
            variable = key.removesuffix("-assay_refs")
            factor = factors.get(variable, "study_variable")
            label = _name(
                metadata.get(variable) or metadata.get(f"{variable}-description", variable)
            )
            for assay in re.findall(r"assay\[\d+\]", references):
                known = levels.setdefault(assay, {})
                known[factor] = f"{known[factor]} | {label}" if factor in known else label
    return levels


def _name(value: str) -> str:
    """A parameter is written [vocabulary, accession, name, value]."""
    parts = value.strip("[]").split(",")
    is_parameter = value.startswith("[") and len(parts) > 3
    return (parts[-1].strip() or ",".join(parts[2:-1]).strip(' "')) if is_parameter else value
