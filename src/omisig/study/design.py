"""Which samples belong together, and what a case and a control must share to be compared."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omisig.cohort import Design
from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.confounders import Confounders
from omisig.core.inputs import covariate_arrays
from omisig.core.matrix import Matrix
from omisig.core.splits import BOTH, subject_codes, subject_kinds
from omisig.errors import InputError, listing
from omisig.readers import as_covariate
from omisig.readers.vocabulary import BATCH_NAMES, RUN_DATE
from omisig.settings import Labels
from omisig.spelling import label_key
from omisig.study.columns import categories, columns_named, sample_column, unit_numbers
from omisig.study.duplicates import Neighbours, joined
from omisig.study.log import Log
from omisig.study.subjects import refuse_hidden_repeats, subjects_in_ids


@dataclass(frozen=True)
class StudyDesign:
    columns: dict[str, str | None]
    """The sample column of each of subject, sets, batch, site and order."""
    people: Integers | None
    units: Integers | None
    """The people, joined where they share a set."""
    confounders: Confounders

    def applied_to(self, data: Matrix) -> Matrix:
        people = None if self.columns["sets"] is None else self.people
        return replace(data, subjects=self.units, people=people, confounders=self.confounders)


def design_column(settings: Labels, found: Design, role: str) -> str | None:
    """The one that the user named, or else the one that the files show, unless told none."""
    named = getattr(settings, role)
    if named is not None:
        return None if label_key(named) == "none" else named
    column = getattr(found, role)
    return None if column and label_key(column) == label_key(settings.group or "") else column


def find_design(
    samples: pd.DataFrame,
    is_case: Mask,
    settings: Labels,
    found: Design,
    adjusted: pd.DataFrame,
    log: Log,
    neighbours: Neighbours | None = None,
) -> StudyDesign:
    """With `neighbours`, the values too are searched for repeated subjects."""
    named = {role: design_column(settings, found, role) for role in settings.design_columns}
    columns = {
        role: name and str(sample_column(samples, name).name) for role, name in named.items()
    }
    people = _people(samples, is_case, columns["subject"], settings, log, neighbours)
    batches = [columns["batch"]]
    if settings.batch is None:
        batches += [
            name for name in columns_named(samples, *BATCH_NAMES) if _divides(samples[name])
        ]
    names = [name for name in (*batches, columns["site"]) if name]
    if settings.group:
        names = [name for name in names if label_key(name) != label_key(settings.group)]
    groupings = {name: _grouping(samples[name], log) for name in dict.fromkeys(names)}
    groupings = {name: labels for name, labels in groupings.items() if len(set(labels)) > 1}
    units = people
    if sets := columns["sets"]:
        people, numbers = subject_codes(people, len(samples)), unit_numbers(samples[sets])
        first_of_set = np.unique(numbers, return_index=True)[1][numbers]
        units = joined(people, np.column_stack([np.arange(len(samples)), first_of_set]))
        is_matched = (subject_kinds(is_case, numbers)[numbers] == BOTH).mean() > 0.5
        compared = " and compared with each other" if is_matched else ""
        log.notes.append(f"Samples with the same {sets!r} were kept in one fold{compared}.")
        if is_matched:
            groupings[sets] = numbers.astype(str)
    orders = _orders(samples, columns["order"], settings, groupings)
    covariates = {
        name: column
        for name, column in covariate_arrays(adjusted).items()
        if sample_column(samples, name).name not in (*groupings, *orders)
    }
    confounders = Confounders(groupings, covariates, orders)
    # A few near duplicates do not account for a study that is full of repeats.
    mostly_single = units is None or (np.bincount(units)[units] == 1).mean() > 0.5
    if neighbours and mostly_single and not columns["subject"] and settings.subject is None:
        refuse_hidden_repeats(samples.drop(columns=[*groupings, *orders]), is_case, neighbours)
    return StudyDesign(columns, people, units, confounders)


def _people(
    samples: pd.DataFrame,
    is_case: Mask,
    column: str | None,
    settings: Labels,
    log: Log,
    neighbours: Neighbours | None,
) -> Integers | None:
    people, ids = None, samples.index
    if column:
        people = unit_numbers(samples[column])
        log.notes.append(f"Samples with the same {column!r} were kept in one fold.")
    elif settings.subject is None:
        people = subjects_in_ids(ids, is_case, neighbours)
        if people is not None:
            example = ids[people == np.bincount(people).argmax()]
            log.notes.append(
                f"Ids such as {listing(example[:2])} were taken for one subject, and kept in one "
                "fold. If they are not, pass --subject none."
            )
    codes = subject_codes(people, len(ids))
    if neighbours and len(pairs := neighbours.duplicates(codes)):
        log.warnings.append(
            f"These pairs are near duplicates, and were each treated as one subject: "
            f"{listing(' ~ '.join(ids[pair]) for pair in pairs)}. If subjects were measured more "
            "than once, name their column with --subject."
        )
        return joined(codes, pairs)
    return people


def _divides(column: pd.Series) -> bool:
    return 1 < categories(column).nunique() <= len(column) / 2


def _grouping(column: pd.Series, log: Log) -> np.ndarray:
    labels = categories(column)
    if labels.nunique() > max(len(labels) / 2, 2):
        raise InputError(f"Cannot use {column.name!r}: nearly every sample has its own category.")
    if 0 < (labels == "").sum() < len(labels):
        log.notes.append(
            f"{column.name!r} is empty for {listing(column.index[labels == ''])}, which are "
            "compared only with each other."
        )
    return labels.to_numpy(str)


def _orders(
    samples: pd.DataFrame, column: str | None, settings: Labels, groupings: dict[str, np.ndarray]
) -> dict[str, Floats]:
    if column:
        return {column: injection_positions(samples[column])}
    # Dates too many to be batches still say when each sample was run.
    dates = columns_named(samples, RUN_DATE) if settings.order is None else []
    for name in (name for name in dates if name not in groupings):
        days = as_covariate(samples[name])
        if days.dtype == np.float64 and days.nunique() > 2:
            return {name: days.to_numpy()}
    return {}


def injection_positions(column: pd.Series) -> Floats:
    positions = as_covariate(column)
    if positions.dtype != np.float64:
        raise InputError(f"The injection order {column.name!r} must hold numbers or times.")
    return positions.to_numpy()
