"""Several tables of the same subjects, as one cohort."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from omisig.cohort import SAMPLE, Cohort, Design
from omisig.core.blocks import check_overlap, side_by_side
from omisig.errors import InputError
from omisig.readers.cells.source import FilePath
from omisig.readers.layout.names import numbered_repeats
from omisig.readers.layout.sheets import respelled_ids
from omisig.spelling import fold, respelled


def block_names(paths: Sequence[FilePath]) -> list[str]:
    """What tells the files apart: features_plasma.csv and features_urine.csv give plasma and urine."""
    stems = [Path(path).name.split(".")[0] for path in paths]
    if len(set(stems)) == 1:
        stems = [Path(path).resolve().parent.name for path in paths]
    words = [re.split(r"[_ -]+", stem) for stem in stems]
    common = set.intersection(*map(set, words))
    own = ["_".join(word for word in one if word not in common) for one in words]
    return numbered_repeats([short or stem for short, stem in zip(own, stems, strict=True)])


def merge_blocks(cohorts: Mapping[str, Cohort], agreeing: Sequence[str] = ()) -> Cohort:
    """The union of the study samples. The features' columns have the two levels block and feature.

    Each table has its own QC injections, so those are left out. Sample columns are combined, and
    must not contradict each other in those named in `agreeing`.
    """
    tables: dict[str, pd.DataFrame] = {}
    stacked = pd.DataFrame()
    for name, one in cohorts.items():
        own = one.samples[one.roles == SAMPLE]
        ids = pd.Index(respelled_ids(own.index.tolist(), stacked.index), name=own.index.name)
        columns = respelled(own.columns.tolist(), stacked.columns)
        tables[name] = one.values[one.roles == SAMPLE].set_axis(ids)
        stacked = pd.concat([stacked, own.set_axis(ids).set_axis(columns, axis=1)])
    check_overlap(tables)
    values = side_by_side(tables)
    stacked = stacked.mask(stacked == "")
    for name in (column for column in stacked if fold(column) in map(fold, agreeing)):
        labels = stacked[name].dropna().map(fold).groupby(level=0).unique()
        for sample, found in labels[labels.map(len) > 1].items():
            raise InputError(
                f"The tables disagree on {name!r} for {sample!r}: {' or '.join(found)}."
            )
    designs = zip(*(astuple(one.design) for one in cohorts.values()), strict=True)
    annotations = pd.concat({name: one.annotations for name, one in cohorts.items()})
    return Cohort(
        values=values,
        samples=stacked.groupby(level=0).first().reindex(values.index).fillna("").astype(str),
        annotations=annotations.set_axis(values.columns).fillna(""),
        format=", ".join(one.format for one in cohorts.values()),
        missing=sum(one.missing for one in cohorts.values()),
        notes=tuple(f"{name}: {note}" for name, one in cohorts.items() for note in one.notes),
        sources=tuple(dict.fromkeys(path for one in cohorts.values() for path in one.sources)),
        design=Design(*(next(filter(None, columns), None) for columns in designs)),
    )
