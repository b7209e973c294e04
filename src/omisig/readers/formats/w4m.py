"""Workflow4Metabolomics: a plain dataMatrix, with sampleMetadata and variableMetadata beside it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from omisig.cohort import Cohort
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import TABLE_ENDING, beside, covering, look_up, unless_given
from omisig.readers.formats.plain import read_plain_table
from omisig.readers.layout.assemble import text_frame
from omisig.readers.layout.request import SAMPLES_IN_COLUMNS, Request
from omisig.readers.layout.sheets import Key
from omisig.readers.layout.table import find_table

_MATRIX = re.compile("datamatrix", re.IGNORECASE)


def recognise(source: Source, request: Request) -> bool:
    return bool(_MATRIX.search(source.name)) or source.opens_with(rb'dataMatrix"?\t')


def read(source: Source, request: Request) -> Cohort:
    table, notes = find_table(source.grid(request.sheet)), list[str]()
    samples = _metadata(source, "sampleMetadata", table.header[1:], notes)
    variables = _metadata(source, "variableMetadata", table.body.column(0), notes)
    if (samples or variables) and request.orientation == "auto":
        request = replace(request, orientation=SAMPLES_IN_COLUMNS)
    cohort = read_plain_table(source, request)

    frames = []
    for frame, found, given in (
        (cohort.samples, samples, request.sample_sheets),
        (cohort.annotations, variables, request.annotation_sheets),
    ):
        fields = (
            unless_given(look_up(found[1], frame.index.tolist(), notes), given) if found else []
        )
        added = text_frame(fields, frame.index)
        frames.append(
            pd.concat([frame.drop(columns=added.columns, errors="ignore"), added], axis=1)
        )
    return replace(
        cohort,
        samples=frames[0],
        annotations=frames[1],
        notes=(*cohort.notes, *notes),
        sources=tuple(found[0].path for found in (samples, variables) if found),
    )


def _metadata(
    source: Source, kind: str, labels: Sequence[str], notes: list[str]
) -> tuple[Source, Key] | None:
    """Prefer the matrix's namesake. Galaxy numbers each file, so other names count too."""
    namesake = beside(source, re.escape(_MATRIX.sub(kind, source.name)))
    return covering(namesake or beside(source, rf".*{kind}.*{TABLE_ENDING}"), labels, notes)
