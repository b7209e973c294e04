"""Settle which sample columns describe the study's design, and what each injection is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omisig.cohort import SAMPLE, Cohort, Design
from omisig.readers.cells.columns import positions_named
from omisig.readers.cells.kinds import says_nothing
from omisig.readers.layout.roles import first_said, roles_of_ids, roles_of_labels, roles_of_types
from omisig.readers.layout.vocabulary import (
    BATCH_NAMES,
    GROUP_NAMES,
    INJECTION_TYPE,
    ORDER_NAMES,
    ORIGINAL_ID,
    SAMPLE_FIELD,
    SET_NAMES,
    SITE_NAMES,
    SUBJECT_NAMES,
    is_named,
    named,
    unwrapped,
)
from omisig.spelling import fold, label_key

_YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "true", "false"}


def with_design(cohort: Cohort, study_labels: Mapping[str, Sequence[str]]) -> Cohort:
    """Check what the format declared against the joined samples, and find the rest by name."""
    samples, declared = cohort.samples, cohort.design

    def first(fits: Callable[[pd.Series], bool], given: str | None, *names: str) -> str | None:
        fitting = (name for name in _columns(samples, given, *names) if fits(_said(samples[name])))
        return next(fitting, None)

    group = first(_repeats, declared.group, *GROUP_NAMES)
    # MetaboAnalyst's layout: one column of labels, under any name.
    if group is None and samples.shape[1] == 1 and not is_named(samples.columns[0], SAMPLE_FIELD):
        group = first(_repeats, samples.columns[0])
    roles = _roles(cohort, group, _labelled(samples, study_labels))

    def of_study_samples(cells: pd.Series) -> pd.Series:
        return cells[roles[cells.index] == SAMPLE]

    def divides_samples(cells: pd.Series) -> bool:
        cells = of_study_samples(cells)
        return 1 < cells.nunique() <= max(len(cells) / 2, 2) and _repeats(cells)

    def names_subjects(cells: pd.Series) -> bool:
        cells = of_study_samples(cells)
        copies_group = group is not None and np.array_equal(
            pd.factorize(cells)[0], pd.factorize(samples[group][cells.index])[0]
        )
        return _repeats(cells) and not copies_group and not set(cells) <= _YES_OR_NO

    design = Design(
        group=group,
        subject=first(names_subjects, declared.subject, *SUBJECT_NAMES, ORIGINAL_ID),
        batch=first(divides_samples, declared.batch, *BATCH_NAMES),
        order=first(_counts_injections, declared.order, *ORDER_NAMES),
        site=first(divides_samples, declared.site, *SITE_NAMES),
        sets=first(names_subjects, declared.sets, *SET_NAMES),
    )
    return replace(cohort, design=design, roles=roles)


def _columns(samples: pd.DataFrame, given: str | None, *patterns: str) -> Iterator[str]:
    """The given column, in the sample sheet's spelling, and then those with a fitting name."""
    names = samples.columns.tolist()
    yield from samples.columns[positions_named(names, [given] if given else [])]
    bare = unwrapped(names)
    for pattern in patterns:
        yield from samples.columns[named(bare, pattern)]


def _said(column: pd.Series) -> pd.Series:
    return column[~says_nothing(column.tolist())].map(fold)


def _repeats(cells: pd.Series) -> bool:
    return 1 < cells.nunique() < len(cells)


def _counts_injections(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    # Two values are more likely the arms of a crossover.
    return bool(np.isfinite(numbers).all()) and numbers.nunique() > 2


def _labelled(samples: pd.DataFrame, study_labels: Mapping[str, Sequence[str]]) -> np.ndarray:
    is_labelled = np.zeros(len(samples), bool)
    for given, labels in study_labels.items():
        for name in _columns(samples, given):
            if labels:
                has = samples[name].map(label_key).isin(set(map(label_key, labels)))
            else:
                has = samples[name].str.contains("[1-9]")
            is_labelled |= has.to_numpy(bool)
    return is_labelled


def _roles(cohort: Cohort, group: str | None, is_labelled: np.ndarray) -> pd.Series:
    """Only the format, or a column that exists to say so, makes a labelled sample anything else."""
    samples = cohort.samples
    typed = {
        name: roles_of_types(samples[name].tolist())
        for name in _columns(samples, None, INJECTION_TYPE)
    }
    labelled = [
        np.where(is_labelled, SAMPLE, roles_of_labels(samples[name].tolist()))
        for name in _columns(samples, group, *GROUP_NAMES, "type|role")
    ]
    roles = first_said(cohort.roles.to_numpy(object), *typed.values(), *labelled)

    # A type column that knows no QC or blank holds something else, such as the tissue.
    telling = [name for name, found in typed.items() if (found != SAMPLE).any()]
    by_id = roles_of_ids(samples.index.tolist(), cohort.format)
    by_id[is_labelled] = SAMPLE
    for name in [*telling, *filter(None, [group])]:
        by_id[~says_nothing(samples[name].tolist())] = SAMPLE
    with_ids = first_said(roles, by_id)
    return pd.Series(with_ids if SAMPLE in with_ids else roles, samples.index, dtype=str)
