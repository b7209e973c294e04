"""Which samples belong together, and what two samples must share to be compared."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omisig.cohort import Design
from omisig.core.arrays import Floats, Integers
from omisig.core.confounders import Confounders
from omisig.core.exchange import varies_within
from omisig.core.splits import subject_codes
from omisig.dataset.columns import categories, columns_named, sample_column, unit_numbers
from omisig.dataset.duplicates import Neighbours, joined
from omisig.dataset.subjects import refuse_hidden_repeats, subjects_in_ids
from omisig.errors import InputError
from omisig.estimators.inputs import covariate_arrays
from omisig.findings import Finding, note, warning
from omisig.outcomes import Outcome
from omisig.readers import as_covariate
from omisig.readers.layout.vocabulary import BATCH_NAMES, RUN_DATE
from omisig.settings import Columns
from omisig.spelling import label_key


@dataclass(frozen=True)
class Structure:
    outcome: Outcome
    columns: Columns
    """Those in use, as the sample sheet spells them."""
    findings: list[Finding]


def columns_in_use(asked: Columns, found: Design, group: str | None) -> Columns:
    """Those that the user named, or else those that the files show, unless told none."""

    def chosen(role: str, named: str | None) -> str | None:
        if named is not None:
            return None if label_key(named) == "none" else named
        column = getattr(found, role)
        return None if column and label_key(column) == label_key(group or "") else column

    return asked.model_copy(update={role: chosen(role, named) for role, named in asked})


def find_structure(
    samples: pd.DataFrame,
    of_outcome: tuple[str, ...],
    outcome: Outcome,
    asked: Columns,
    found: Design,
    adjusted: pd.DataFrame,
    neighbours: Neighbours | None = None,
) -> Structure:
    """With `neighbours`, the values too are searched for repeated subjects."""
    group, kinds = of_outcome[0], outcome.categories
    named = columns_in_use(asked, found, group)
    spelled = {role: name and str(sample_column(samples, name).name) for role, name in named}
    columns = named.model_copy(update=spelled)
    people, findings = _people(samples, kinds, columns.subject, asked, neighbours)
    groupings = _batches(samples, group, columns, asked)
    findings += [
        note("batch gaps", column=name, samples=samples.index[labels == ""])
        for name, labels in groupings.items()
        if (labels == "").any()
    ]
    units = people
    if columns.sets:
        people, numbers = subject_codes(people, len(samples)), unit_numbers(samples[columns.sets])
        first_of_set = np.unique(numbers, return_index=True)[1][numbers]
        units = joined(people, np.column_stack([np.arange(len(samples)), first_of_set]))
        is_matched = varies_within(numbers, kinds)[numbers].mean() > 0.5
        findings.append(
            note("matched" if is_matched else "kept together", "sets", column=columns.sets)
        )
        if is_matched:
            groupings[columns.sets] = numbers.astype(str)
    orders = _orders(samples, columns.order, asked, groupings)
    covariates = {
        name: column
        for name, column in covariate_arrays(adjusted).items()
        if sample_column(samples, name).name not in (*groupings, *orders)
    }
    # A few near duplicates do not account for a study that is full of repeats.
    mostly_single = units is None or (np.bincount(units)[units] == 1).mean() > 0.5
    if neighbours and mostly_single and not columns.subject and asked.subject is None:
        others = samples.drop(columns=[*groupings, *orders, *of_outcome])
        refuse_hidden_repeats(others, kinds, neighbours)
    confounders = Confounders(groupings, covariates, orders)
    people = people if columns.sets else None
    outcome = replace(outcome, subjects=units, confounders=confounders, people=people)
    return Structure(outcome, columns, findings)


def _people(
    samples: pd.DataFrame,
    kinds: Integers,
    column: str | None,
    asked: Columns,
    neighbours: Neighbours | None,
) -> tuple[Integers | None, list[Finding]]:
    people, ids, findings = None, samples.index, []
    if column:
        people = unit_numbers(samples[column])
        findings.append(note("kept together", "subject", column=column))
    elif asked.subject is None:
        people = subjects_in_ids(ids, kinds, neighbours)
        if people is not None:
            example = ids[people == np.bincount(people).argmax()]
            findings.append(note("subjects in ids", "subject", samples=example[:2]))
    codes = subject_codes(people, len(ids))
    if neighbours and len(pairs := neighbours.duplicates(codes)):
        named = [" ~ ".join(ids[pair]) for pair in pairs]
        return joined(codes, pairs), [*findings, warning("near duplicates", "subject", pairs=named)]
    return people, findings


def _batches(
    samples: pd.DataFrame, group: str, columns: Columns, asked: Columns
) -> dict[str, np.ndarray]:
    """The labels in each batch or site column that divides the samples."""
    further = columns_named(samples, *BATCH_NAMES) if asked.batch is None else []
    further = [name for name in further if categories(samples[name]).nunique() <= len(samples) / 2]
    batches = {}
    for name in filter(None, (columns.batch, *further, columns.site)):
        labels = categories(samples[name])
        if labels.nunique() > max(len(labels) / 2, 2):
            raise InputError(f"Cannot use {name!r}: nearly every sample has its own category.")
        if labels.nunique() > 1 and name != group:
            batches[name] = labels.to_numpy(str)
    return batches


def _orders(
    samples: pd.DataFrame, column: str | None, asked: Columns, groupings: dict[str, np.ndarray]
) -> dict[str, Floats]:
    if column:
        return {column: injection_positions(samples[column])}
    # Dates too many to be batches still say when each sample was run.
    dates = columns_named(samples, RUN_DATE) if asked.order is None else []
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
