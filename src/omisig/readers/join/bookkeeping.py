"""Rows that programs list among the features, but that measure nothing in a subject; failed samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from omisig.cohort import SAMPLE, Cohort
from omisig.errors import listing
from omisig.readers.layout.vocabulary import named

# In their programs' own letter case, so that no gene or metabolite is taken for one.
_BY_NAME = {
    "counts of reads that belong to no gene": (
        "(__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique|ambiguous)"
        "|N_(unmapped|multimapping|noFeature|ambiguous)"
    ),
    "decoys": r"(REV__|rev_(sp|tr)\||DECOY_).*",
    "contaminants": "(CON__|contam_|Cont_).*",
    "spike-ins": r"ERCC-\d{5}",
}
# The reason, the annotation, and the cell that flags a feature.
_BY_FLAG = (
    ("decoys", "reverse|decoy", r"\+"),
    ("contaminants", "(potential )?contaminant", r"\+"),
    ("identified only by a modified site", "only identified by site", r"\+"),
    ("assay controls", "assay type", "(amp|ext|inc|det) ctrl"),
    ("assay controls", "type", "hybridization control.*|non (biotin|cleavable)|spuriomer.*"),
)
_SAMPLE_CHECKS, _FAILED = "sample qc|qc warning|row check", "fail(ed)?|warn(ing)?|flag"


def without_bookkeeping(cohort: Cohort, kept: tuple[str, ...]) -> Cohort:
    """`kept` are features in any case."""
    features, notes = cohort.values.columns, list(cohort.notes)
    left_out: dict[str, list[str]] = {}
    aside = np.zeros(len(features), bool)
    for reason, flagged in _flagged(cohort.annotations):
        if flagged.any() and (flagged := flagged & ~aside & ~features.isin(kept)).any():
            notes.append(
                f"Left out as {reason} (--feature-column keeps one): {listing(features[flagged])}."
            )
            left_out.setdefault(reason, []).extend(features[flagged])
            aside |= flagged
    if not aside.any() or aside.all():
        return cohort
    return replace(
        cohort,
        values=cohort.values.loc[:, ~aside],
        annotations=cohort.annotations[~aside],
        missing=max(cohort.missing - int(cohort.values.loc[:, aside].isna().to_numpy().sum()), 0),
        notes=tuple(notes),
        left_out=left_out,
    )


def _flagged(annotations: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    names = pa.array(annotations.index, pa.string())
    for reason, pattern in _BY_NAME.items():
        yield reason, np.asarray(pc.match_substring_regex(names, f"^({pattern})$"))
    for reason, heading, flag in _BY_FLAG if annotations.shape[1] else ():
        for column in annotations.columns[named(annotations.columns.tolist(), heading)]:
            yield reason, named(annotations[column].tolist(), flag)


def notes_on_failures(cohort: Cohort) -> Iterator[str]:
    samples = cohort.samples[cohort.roles == SAMPLE]
    for column in samples.columns[named(samples.columns.tolist(), _SAMPLE_CHECKS)]:
        if len(failed := samples.index[named(samples[column].tolist(), _FAILED)]):
            yield (
                f"{len(failed):,} sample(s) did not pass the lab's {column!r}, and were kept: "
                f"{listing(failed)}. --exclude-samples leaves them out."
            )
