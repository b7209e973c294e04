"""Measurements, the sample sheet and the feature annotations, joined by id."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from omisig.errors import InputError, listing


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """What a reader understood of a study's files.

    Attributes:
        values: Samples by features, float64, NaN where missing. Ids and names are unique text.
        samples: Text columns about the samples, "" where empty, indexed like `values`.
        annotations: Text columns about the features, indexed by the columns of `values`.
        format: The name of the table's format.
        missing: How many cells held no number, before any rule about zeros.
        notes: Sentences that the user should read.
        sources: Every file that was read.
    """

    values: pd.DataFrame
    samples: pd.DataFrame
    annotations: pd.DataFrame
    format: str = "table"
    missing: int = 0
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for what, labels in ("sample ids", self.values.index), ("features", self.values.columns):
            if not labels.is_unique:
                repeats = listing(labels[labels.duplicated()].unique())
                raise InputError(f"The {what} {repeats} repeat. Give each its own name.")
        if not self.samples.index.equals(self.values.index):
            raise InputError("`samples` must have the rows of `values`, in the same order.")
        if not self.annotations.index.equals(self.values.columns):
            raise InputError("`annotations` must have a row for each column of `values`, in order.")

    def __repr__(self) -> str:
        samples, features = self.values.shape
        return f"<Cohort of {samples:,} samples and {features:,} features, format {self.format!r}>"
