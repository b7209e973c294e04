"""Measurements, the sample sheet and the feature annotations, joined by id."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from omisig.errors import InputError, listing

SAMPLE, QC, BLANK, STANDARD = ROLES = ("sample", "qc", "blank", "standard")


@dataclass(frozen=True)
class Design:
    """The sample columns whose meaning the format declares or their names make plain.

    Attributes:
        group: The likely column of groups. It is a suggestion, and says nothing of which is the case.
        subject: Who gave each sample, if some subjects gave several.
        batch: The analytical batch, if there are several.
        order: The injection order, as numbers. It may start again in each batch.
        site: The hospital or centre, if there are several.
        sets: The matched set, family or cage, if some hold several subjects.
    """

    group: str | None = None
    subject: str | None = None
    batch: str | None = None
    order: str | None = None
    site: str | None = None
    sets: str | None = None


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
        orientation: How a plain table was read. The other formats fix their own.
        orientation_evidence: What showed that.
        left_out: By reason, the entries that the file lists as features but that measure nothing.
        design: Which columns of `samples` hold the group, subject, batch and injection order.
        roles: What each injection is, indexed like `values`: "sample" (the default), "qc" (a
            pooled or reference quality control), "blank" or "standard".
    """

    values: pd.DataFrame
    samples: pd.DataFrame
    annotations: pd.DataFrame
    format: str = "table"
    missing: int = 0
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    orientation: str | None = None
    orientation_evidence: str = "the format"
    left_out: dict[str, list[str]] = field(default_factory=dict)
    design: Design = Design()
    roles: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))

    def __post_init__(self) -> None:
        for what, labels in ("sample ids", self.values.index), ("features", self.values.columns):
            if not labels.is_unique:
                repeats = listing(labels[labels.duplicated()].unique())
                raise InputError(f"The {what} {repeats} repeat. Give each its own name.")
        if not self.samples.index.equals(self.values.index):
            raise InputError("`samples` must have the rows of `values`, in the same order.")
        if not self.annotations.index.equals(self.values.columns):
            raise InputError("`annotations` must have a row for each column of `values`, in order.")
        if self.roles.empty:
            object.__setattr__(self, "roles", pd.Series(SAMPLE, self.values.index, dtype=str))
        if not self.roles.index.equals(self.values.index) or not self.roles.isin(ROLES).all():
            raise InputError(f"`roles` must hold one of {listing(ROLES)} for each row of `values`.")

    def __repr__(self) -> str:
        samples, features = self.values.shape
        return f"<Cohort of {samples:,} samples and {features:,} features, format {self.format!r}>"
