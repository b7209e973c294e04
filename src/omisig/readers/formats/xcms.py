"""One XCMS table: peak statistics, a count of peaks for each class, then the samples."""

from collections.abc import Iterator

import numpy as np

from omisig.cohort import Cohort
from omisig.errors import listing
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export, first_filled
from omisig.readers.formats.landmarks import Header, headers, mostly_words, required
from omisig.readers.layout.labels import counts_rows
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import FEATURE_FIELD, named

# What XCMS, CAMERA and XCMS Online put after the count of peaks.
_LATER_FIELDS = (
    rf"{FEATURE_FIELD}|ms level|peakidx|metlin|(pc|peak) group|maxint|(mean|sd) \d*|usernotes"
    r"|fold|tstat|anova|updown|featureidx|name"
)


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    table = required(_headers(source, request), source, "'mzmin' and 'npeaks'").table()
    peaks = table.find("npeaks") or 0
    annotating = named(table.header, _LATER_FIELDS) | mostly_words(table)
    annotating[: peaks + 1] = True
    classes = _class_counts(table, peaks, np.flatnonzero(~annotating).tolist())
    annotating[classes] = True
    samples, annotations = (np.flatnonzero(mask).tolist() for mask in (~annotating, annotating))
    export = Export.of_columns(table, samples, _feature_names(table), annotations)
    if classes:
        names = listing(table.header[column] for column in classes)
        export.notes.append(f"Set aside as counts of peaks in a class, not samples: {names}.")
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    return headers(source, request, "npeaks", "mzmin")


def _class_counts(table: Table, peaks: int, candidates: list[int]) -> list[int]:
    """Classes bear any name, but their whole numbers add up to at most the number of peaks."""
    remaining, classes = table.body[:, [peaks]].plain_numbers[:, 0], []
    for column in candidates:
        counts = table.body[:, [column]].plain_numbers[:, 0]
        remaining = remaining - counts
        if not (counts.any() and ((counts >= 0) & (counts % 1 == 0) & (remaining >= 0)).all()):
            break
        classes.append(column)
    return classes


def _feature_names(table: Table) -> list[str]:
    row_names = table.cells("|x|row names?|feature( id)?")
    peaks = zip(table.cells("mzmed|mz"), table.cells("rtmed|rt"), strict=True)
    positions = [f"{mz}_{rt}" for mz, rt in peaks]
    return first_filled(
        table.cells("name"), positions if counts_rows("", row_names) else row_names, positions
    )
