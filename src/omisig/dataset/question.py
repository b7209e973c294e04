"""From the sample sheet and the options that name an outcome, to that outcome."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omisig.core.arrays import Mask
from omisig.core.confounders import Confounders
from omisig.dataset.columns import sample_column
from omisig.dataset.rules import has_label
from omisig.errors import InputError, listing
from omisig.findings import Finding, exclusion, warning
from omisig.outcomes import Classes, Continuous, Outcome, Survival, TwoGroups
from omisig.readers import as_covariate
from omisig.readers.cells.kinds import says_nothing
from omisig.readers.join.covariates import holds_dates
from omisig.settings import Groups
from omisig.spelling import fold, label_key

_YES, _NO = {"1", "yes", "y", "true"}, {"0", "no", "n", "false"}
# In a column of such a name, a yes may well mean that the event did not happen.
_DOUBTFUL_EVENT = re.compile(r"cens|alive|living|free|surviv(ed|or)|^survival$")
_MOST_LABELS = 6


@dataclass(frozen=True)
class Question:
    columns: tuple[str, ...]
    """As the sample sheet spells them."""
    ids: pd.Index
    """The samples that have an outcome."""
    outcome: Outcome
    """Theirs."""
    findings: list[Finding]


def read_question(samples: pd.DataFrame, groups: Groups) -> Question:
    """A label that no sample has is not an error here: `check_labels` says so."""
    return _READERS[groups.kind](samples, groups)


def check_labels(samples: pd.DataFrame, groups: Groups) -> None:
    if wanted := (*groups.case, *groups.control, *groups.classes):
        labels = _group_column(samples, groups)
        if absent := [one for one in wanted if not has_label(labels, [one]).any()]:
            raise InputError(f"No sample is labelled {listing(absent)}. {_what_it_holds(labels)}")


def _what_it_holds(labels: pd.Series) -> str:
    return f"Column {labels.name!r} holds {listing(labels[labels != ''].value_counts().index, 12)}."


def _group_column(samples: pd.DataFrame, groups: Groups) -> pd.Series:
    if not groups.group:
        raise InputError(
            "Name what to predict with --group, --outcome, or --time and --event. The columns are: "
            f"{listing(samples, 12)}."
        )
    return sample_column(samples, groups.group)


def _two_groups(samples: pd.DataFrame, groups: Groups) -> Question:
    labels = _group_column(samples, groups)
    if not groups.case or not groups.control:
        distinct = labels[labels != ""].drop_duplicates()
        if len(distinct) > _MOST_LABELS and distinct.str.fullmatch(r"[-+]?[\d.,]+").mean() > 0.8:
            raise InputError(
                f"Column {labels.name!r} holds numbers. To predict them, name it with --outcome in "
                "place of --group."
            )
        several = ", or each with --class" * (len(distinct) > 2)
        raise InputError(
            f"Name the labels with --case and --control{several}. {_what_it_holds(labels)}"
        )
    if both := set(map(label_key, groups.case)) & set(map(label_key, groups.control)):
        raise InputError(f"{listing(both)} cannot be both --case and --control.")
    wanted = groups.case + groups.control
    kept = labels[has_label(labels, wanted)]
    outcome = TwoGroups(has_label(kept, groups.case))
    return Question((str(labels.name),), kept.index, outcome, list(_other_labels(labels, wanted)))


def _classes(samples: pd.DataFrame, groups: Groups) -> Question:
    labels, names = _group_column(samples, groups), groups.classes
    keys = pd.Index(map(label_key, names))
    if keys.has_duplicates:
        raise InputError(f"{listing(keys[keys.duplicated()])} is given to --class twice.")
    if len(names) < 3:
        raise InputError(
            "Give --class for each of three or more classes. For two, use --case and --control. "
            + _what_it_holds(labels)
        )
    kept = labels[has_label(labels, names)]
    outcome = Classes(keys.get_indexer(kept.map(label_key)), names=names)
    return Question((str(labels.name),), kept.index, outcome, list(_other_labels(labels, names)))


def _other_labels(labels: pd.Series, wanted: Sequence[str]) -> Iterator[Finding]:
    others = labels[~has_label(labels, wanted)]
    for label, ids in others.groupby(others).groups.items():
        yield exclusion("other group" if label else "no group", "sample", ids, label=label)
        close = difflib.get_close_matches(label_key(label), list(map(label_key, wanted)), 1, 0.8)
        if close and len(ids) <= 0.2 * has_label(labels, close).sum():
            yield warning("misspelt label", samples=ids, label=label, close=close[0])


def _numbers(column: pd.Series, instead: str) -> pd.Series:
    if holds_dates(column):
        raise InputError(
            f"Column {column.name!r} holds dates. Give the time that passed, as a number."
        )
    numbers = as_covariate(column)
    if numbers.dtype != np.float64:
        raise InputError(f"{_what_it_holds(column)} It must hold numbers. {instead}")
    return numbers


def _without_outcome(ids: pd.Index, is_known: Mask, *columns: pd.Series) -> list[Finding]:
    return [
        exclusion("no outcome", "sample", ids[~is_known], columns=[one.name for one in columns])
    ]


def _continuous(samples: pd.DataFrame, groups: Groups) -> Question:
    column = sample_column(samples, groups.outcome or "")
    numbers = _numbers(column, "For labels, use --group.")
    known = numbers.dropna()
    findings = _without_outcome(samples.index, numbers.notna().to_numpy(), column)
    return Question((str(column.name),), known.index, Continuous(known.to_numpy()), findings)


def _survival(samples: pd.DataFrame, groups: Groups) -> Question:
    if not (groups.time and groups.event):
        raise InputError("Name both --time and --event, the column that says who had the event.")
    column, events = sample_column(samples, groups.time), sample_column(samples, groups.event)
    if column.name == events.name:
        raise InputError(f"{column.name!r} cannot be both --time and --event.")
    times = _numbers(column, "Name the column of times with --time.")
    if len(negative := times[times < 0]):
        raise InputError(
            f"Column {column.name!r} is negative for {listing(negative.index)}. Correct or empty it."
        )
    is_known = times.notna().to_numpy() & ~says_nothing(events.tolist())
    happened = _happened(events[is_known], groups.event_label)
    outcome = Survival.of(times[is_known].to_numpy(), happened, groups.horizon)
    findings = _without_outcome(samples.index, is_known, column, events)
    return Question(
        (str(column.name), str(events.name)), samples.index[is_known], outcome, findings
    )


def _happened(events: pd.Series, labels: Sequence[str]) -> Mask:
    if labels:
        if len(events) and not has_label(events, labels).any():
            raise InputError(f"No sample's event is {listing(labels)}. {_what_it_holds(events)}")
        return has_label(events, labels)
    if not set(events.map(label_key)) <= _YES | _NO or _DOUBTFUL_EVENT.search(
        fold(str(events.name))
    ):
        raise InputError(
            f"{_what_it_holds(events)} Say which means that the event happened, with --event-label."
        )
    return has_label(events, list(_YES))


_READERS = {
    TwoGroups.kind: _two_groups,
    Classes.kind: _classes,
    Continuous.kind: _continuous,
    Survival.kind: _survival,
}


def sides(outcome: Outcome, groups: Groups) -> pd.Categorical:
    """The words under which tables and charts show each sample."""
    if isinstance(outcome, TwoGroups):
        names = [" or ".join(groups.control), " or ".join(groups.case)]
        return pd.Categorical.from_codes(outcome.categories, names)
    if isinstance(outcome, Classes):
        return pd.Categorical.from_codes(outcome.values, outcome.names)
    if isinstance(outcome, Survival):
        return pd.Categorical.from_codes(1 * outcome.event, ["no event", "event"])
    is_upper = outcome.balanced_for(Confounders()).is_upper
    return pd.Categorical.from_codes(1 * is_upper, ["lower half", "upper half"])
