"""MetaboLights ISA-Tab: values in the m_ file, whose columns the a_ file links to the s_ file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from omisig.cohort import Cohort, Design
from omisig.errors import InputError, listing
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import beside, covering, files_in, look_up, unless_given
from omisig.readers.formats.export import Export, first_filled, likely_group
from omisig.readers.formats.landmarks import Header, headers, mostly_words, required
from omisig.readers.layout.request import Request
from omisig.readers.layout.roles import first_said, roles_of_labels
from omisig.readers.layout.sheets import Key
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import FEATURE_FIELD, named

_SAMPLE, _SOURCE = "Sample Name", "Source Name"
_INVESTIGATION = r"i_Investigation\.txt"
_ONTOLOGY = "term source ref|term accession number|protocol ref"
_STANDARD_COLUMNS = (
    "database( identifier| version)?|chemical (formula|shift)|smiles|inchi|mass to charge|charge"
    "|metabolite identification|fragmentation|modifications|retention time|multiplicity|taxid"
    "|species|reliability|uri|search engine( score)?|smallmolecule abundance.*"
)


def assignment_file(path: Path) -> Path:
    """The m_ file of a study that is named by its folder or another of its files. Else, the path."""
    is_part = re.fullmatch(r"[isa]_.*\.txt", path.name) and files_in(path.parent, _INVESTIGATION)
    found = files_in(path.parent if is_part else path, r"m_.*\.(tsv|txt)(\.gz)?")
    if len(found) > 1:
        raise InputError(f"{path} has several assays. Name one: {listing(p.name for p in found)}.")
    return found[0] if found else path


def without_ontology(table: Table) -> Table:
    """ISA-Tab follows each column with references to ontologies, all under the same few names."""
    if _SAMPLE not in table.header:
        return table
    kept = np.flatnonzero(~named(table.header, _ONTOLOGY)).tolist()
    return Table([table.header[column] for column in kept], table.body[:, kept], table.notes)


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    table = required(_headers(source, request), source, "'metabolite_identification'").table()
    annotating = named(table.header, f"{_STANDARD_COLUMNS}|{FEATURE_FIELD}") | mostly_words(table)
    annotating[: np.flatnonzero(named(table.header, _STANDARD_COLUMNS)).max(initial=0)] = True
    samples, annotations = (np.flatnonzero(mask).tolist() for mask in (~annotating, annotating))
    export = Export.of_columns(table, samples, _feature_names(table), annotations)
    _add_assay(export, source)
    _add_study(export, source, request)
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    return headers(source, request, "metabolite identification", "database identifier")


def _feature_names(table: Table) -> list[str]:
    names, shifts = table.cells("metabolite identification"), table.cells("chemical shift")
    if all(names) and len(set(names)) == len(names):
        return names
    peaks = zip(table.cells("mass to charge"), table.cells("retention time"), strict=True)
    identified = ["" if name.lower() in ("unknown", "unidentified") else name for name in names]
    return first_filled(shifts, identified, ["_".join(filter(None, peak)) for peak in peaks], names)


def _add_assay(export: Export, source: Source) -> None:
    assays = beside(source, r"a_.*\.txt")
    own = [assay for assay in assays if source.name.encode() in assay.content]
    if found := covering(own or assays, export.ids, export.notes):
        assay, key = found
        export.companions.append(assay)
        export.aliases = [_SAMPLE]
        export.sample_fields = [
            (name, cells)
            for name, cells in look_up(key, export.ids, export.notes)
            if name == _SAMPLE or ("[" in name and len(set(cells)) > 1)
        ]


def _add_study(export: Export, source: Source, request: Request) -> None:
    names = first_filled(dict(export.sample_fields).get(_SAMPLE, export.ids), export.ids)
    given = [table for table in request.sample_sheets if {_SAMPLE, _SOURCE} <= set(table.header)]
    if given:
        study = given[0]
    elif found := covering(beside(source, r"s_.*\.txt"), names, export.notes):
        export.companions.append(found[0])
        study = without_ontology(found[1].table)
    else:
        return
    fields = look_up(Key(study, study.find("sample name") or 0), names, export.notes)
    factors = [field for field in fields if re.match(r"Factor Value ?\[", field[0])]
    export.design = Design(group=likely_group(factors), subject=_SOURCE)
    if factors:
        export.roles = first_said(*(roles_of_labels(cells) for _, cells in factors))
    export.sample_fields += unless_given(fields, request.sample_sheets)
