"""The sample columns that a study names, as covariates, subjects and batches."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

import pandas as pd

from omisig.cohort import Cohort
from omisig.core.arrays import Integers
from omisig.core.inputs import subject_numbers
from omisig.errors import InputError
from omisig.readers import as_covariate, find_column
from omisig.readers.cells import says_nothing
from omisig.settings import Labels
from omisig.spelling import label_key

Design = TypeVar("Design", bound=Labels)
_NAMES_A_CATEGORY = re.compile(
    r"(\w+[ _.-])?(batch|plate|site|cent(re|er))([ _.-]?(id|no|nr|number))?"
)


def sample_column(samples: pd.DataFrame, name: str) -> pd.Series:
    if samples.columns.empty:
        raise InputError(f"The table has no column {name!r}. Name the sample sheet with --samples.")
    return samples[find_column(samples.columns, name)]


def covariate_frame(
    samples: pd.DataFrame, names: Iterable[str], categorical: Sequence[str] = ()
) -> pd.DataFrame:
    """A batch, plate or site is a category even when it is numbered."""

    def read(name: str) -> pd.Series:
        column = sample_column(samples, name)
        if name in categorical or _NAMES_A_CATEGORY.fullmatch(label_key(name)):
            return column.map(label_key).astype(object).where(column != "")
        return as_covariate(column)

    return pd.DataFrame({name: read(name) for name in names}, index=samples.index)


def with_declared_design(settings: Design, cohort: Cohort) -> Design:
    """Take the subject and the batch from the files, unless the user has named them or said none."""
    declared = {"subject": cohort.design.subject, "batch": None}
    if cohort.design.batch:
        batches = cohort.samples[cohort.design.batch]
        if (batches != "").all() and 1 < batches.nunique() <= len(batches) / 6:
            declared["batch"] = cohort.design.batch
    group = label_key(settings.group or "")
    usable = {key: name for key, name in declared.items() if name and label_key(name) != group}
    switched_off = [key for key in declared if getattr(settings, key) == "none"]
    return settings.with_defaults(usable).model_copy(update=dict.fromkeys(switched_off))


def subject_numbers_of(samples: pd.DataFrame, name: str | None) -> Integers | None:
    """A sample whose subject is not given is its own."""
    if not name:
        return None
    subjects = sample_column(samples, name).map(label_key)
    unsaid = says_nothing(subjects.tolist())
    # "NA" may be someone's initials, unless it has more samples than anyone has.
    sizes = subjects.map(subjects.value_counts())
    nobody = (subjects == "") | unsaid & (sizes > sizes.to_numpy()[~unsaid].max(initial=0))
    return subject_numbers(subjects.mask(nobody, " " + samples.index).to_numpy(), len(samples))
