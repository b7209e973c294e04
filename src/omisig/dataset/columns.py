"""The sample columns that a study names, as covariates, subjects and batches."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from omisig.core.arrays import Integers
from omisig.errors import InputError
from omisig.readers import as_covariate, find_column
from omisig.readers.cells.kinds import says_nothing
from omisig.readers.layout.vocabulary import named, names_a_batch, unwrapped
from omisig.spelling import label_key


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
        if name in categorical or names_a_batch(name):
            return column.map(label_key).astype(object).where(column != "")
        return as_covariate(column)

    return pd.DataFrame({name: read(name) for name in names}, index=samples.index)


def categories(column: pd.Series) -> pd.Series:
    """One spelling for each label, and "" where none is given."""
    labels = column.map(label_key).astype(object)
    unsaid = says_nothing(labels.tolist())
    # "NA" may be someone's initials, unless it has more samples than anyone has.
    sizes = labels.map(labels.value_counts())
    return labels.mask(unsaid & (sizes > sizes.to_numpy()[~unsaid].max(initial=0)), "")


def as_spelled(column: pd.Series) -> pd.Series:
    """Its `categories`, in the letter case that the user first gave each."""
    labels = categories(column)
    spelled = column.str.strip().groupby(labels).transform("first")
    return spelled.where(spelled.str.casefold() == labels, labels)


def unit_numbers(column: pd.Series) -> Integers:
    """Of subjects or sets. A sample for which none is given is its own."""
    labels = categories(column)
    return np.unique(labels.mask(labels == "", " " + column.index).to_numpy(), return_inverse=True)[
        1
    ]


def columns_named(samples: pd.DataFrame, *patterns: str) -> list[str]:
    return samples.columns[named(unwrapped(samples.columns.tolist()), "|".join(patterns))].tolist()
