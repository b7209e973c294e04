"""mwTab: a Metabolomics Workbench analysis, with its values inside or in a _Results.txt file."""

import re

from omisig.cohort import Cohort, Design
from omisig.errors import InputError, listing
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import aligned, beside, look_up
from omisig.readers.formats.export import Export, likely_group
from omisig.readers.formats.mwtab_blocks import SUBJECT, Blocks, analyses_in, is_mwtab, read_blocks
from omisig.readers.layout.request import Request
from omisig.readers.layout.roles import first_said, roles_of_labels
from omisig.readers.layout.sheets import Key
from omisig.readers.layout.table import Field, Table, find_table
from omisig.readers.layout.vocabulary import FEATURE_FIELD, named

_RESULTS = r"(?i)(.+)_Results\.txt(\.gz)?"
# The values' block writes these marks as underscores, and the annotations' block does not.
_REWRITTEN = re.compile(r"[\s_^,;'\"]")


def recognise(source: Source, request: Request) -> bool:
    return is_mwtab(source) or bool(re.fullmatch(_RESULTS, source.name) and _study(source, request))


def is_results_of(source: Source, study: Source) -> bool:
    return bool(re.fullmatch(_RESULTS, source.name)) and is_mwtab(study)


def read(source: Source, request: Request) -> Cohort:
    study = source if is_mwtab(source) else _study(source, request)
    if study is None:
        raise InputError(f"{source.name} is no mwTab file. If it has one, give it with --samples.")
    blocks, analyses = read_blocks(study, request.sheet), analyses_in(study)
    table, companions = blocks.values, [study]
    if table is None or study is not source:
        results = _results(study, blocks, request) if study is source else source
        table, companions = find_table(results.grid()), [study, results]

    listed = blocks.samples.body.column(0)
    annotating = named(table.header, FEATURE_FIELD) & [name not in listed for name in table.header]
    columns = range(1, len(table.header))
    samples, annotations = (
        [c for c in columns if annotating[c] == is_it] for is_it in (False, True)
    )
    export = Export.of_columns(table, samples, table.body.column(0), annotations)
    export.companions = companions
    if len(analyses) > 1 and not request.sheet:
        export.notes.append(
            f"{study.name} holds the analyses {listing(analyses, 20)}, and only the first was read. "
            "--sheet chooses one. To use several, name the file once for each, with a --sheet each."
        )
    export.sample_fields = look_up(Key(blocks.samples, 0), export.ids, export.notes)
    if unmeasured := sorted(set(listed).difference(export.ids)):
        export.notes.append(f"{study.name} lists samples without values: {listing(unmeasured)}.")
    if blocks.metabolites:
        export.feature_fields += _annotations(blocks.metabolites, export.names)
    factors = [field for field in export.sample_fields if field[0] in blocks.factors]
    export.design = Design(group=likely_group(factors), subject=SUBJECT)
    if factors:
        export.roles = first_said(*(roles_of_labels(cells) for _, cells in factors))
    return export.cohort(request)


def _study(results: Source, request: Request) -> Source | None:
    match = re.fullmatch(_RESULTS, results.name)
    found = beside(results, rf"{re.escape(match[1])}\.(txt|json|mwtab)(\.gz)?") if match else []
    return next(filter(is_mwtab, [*request.side_files, *found]), None)


def _results(study: Source, blocks: Blocks, request: Request) -> Source:
    names = [blocks.results_name, f"{study.name.split('.')[0]}_Results.txt"]
    given = [side for side in request.side_files if is_results_of(side, study)]
    found = [file for name in names for file in beside(study, rf"{re.escape(name)}(\.gz)?")]
    if given or found:
        return (given + found)[0]
    raise InputError(
        f"{study.name} holds no values. Download {names[0] or names[1]} from the study's page "
        "and put it in the same folder."
    )


def _annotations(metabolites: Table, names: list[str]) -> list[Field]:
    keys, labels = (
        [_REWRITTEN.sub("", name).casefold() for name in spelled]
        for spelled in (metabolites.body.column(0), names)
    )
    return aligned(metabolites.fields(range(len(metabolites.header))), keys, labels)
