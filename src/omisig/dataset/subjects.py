"""Who gave which samples, where no column plainly says so. `kinds` are the samples' groups."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from omisig.core.arrays import Integers
from omisig.core.exchange import varies_within
from omisig.dataset.columns import categories, columns_named, unit_numbers
from omisig.dataset.duplicates import Neighbours
from omisig.errors import InputError, listing
from omisig.outcomes.base import FEWEST_SUBJECTS
from omisig.readers.layout.vocabulary import REPEAT_NAMES, SUBJECT_NAMES
from omisig.spelling import fold

_VISIT = (
    r"(?<![a-z])((v|visit|r|rep|replicate|t|tp|time|timepoint|w|wk|week|d|day|m|month|inj|fu)"
    r"[ _.-]?\d+|pre|post|before|after|baseline|bl|follow[ _-]?up)(?![a-z\d])"
)
# P01_v2, then V2_P01.
_NAMED_REPEATS = (re.compile(rf"(?P<before>.*){_VISIT}"), re.compile(rf"(?P<before>.*?){_VISIT}"))
# P01_2 or P01b, which may as well be the second animal of a cage or a well of a plate.
_BARE_REPEAT = re.compile(r"(?P<before>.*\d)([ _.-]+(\d{1,2}|[a-z])|[a-z])(?=(\.[a-z]+)?$)")
_MOST_SAMPLES_EACH = 24


def subjects_in_ids(
    ids: pd.Index, kinds: Integers, neighbours: Neighbours | None
) -> Integers | None:
    """From ids that name a visit or replicate; from barer ones only if the values agree."""
    folded = [fold(str(one)) for one in ids]
    for pattern in (*_NAMED_REPEATS, _BARE_REPEAT):
        stems = pd.Series([_stem(pattern, one) for one in folded])
        is_marked = (stems != folded) | stems.duplicated(keep=False)
        # WT_rep1 and WT_rep2 are two animals: a subject's name has a number of its own.
        if not stems[is_marked].str.contains(r"\d").all():
            continue
        subjects = np.unique(stems, return_inverse=True)[1]
        if not _could_be_subjects(subjects, kinds):
            continue
        is_plain = pattern is not _BARE_REPEAT and (
            is_marked.mean() > 0.8 or stems.isin(folded)[is_marked].all()
        )
        if is_plain or (neighbours and neighbours.are_alike(subjects, kinds)):
            return subjects
    return None


def _stem(pattern: re.Pattern[str], sample_id: str) -> str:
    found = pattern.match(sample_id)
    if not found:
        return sample_id
    return (found["before"].rstrip(" _.-") + sample_id[found.end() :]).strip(" _.-")


def _could_be_subjects(units: Integers, kinds: Integers) -> bool:
    sizes, fewest = np.bincount(units), min(len(set(units[kinds == one])) for one in set(kinds))
    return bool(1 < sizes.max() <= _MOST_SAMPLES_EACH and fewest >= FEWEST_SUBJECTS)


def refuse_hidden_repeats(samples: pd.DataFrame, kinds: Integers, neighbours: Neighbours) -> None:
    """Stop where subjects seem to repeat and nothing says who is who."""
    if columns_named(samples, *SUBJECT_NAMES):  # It says that no one repeats.
        return
    fix = (
        "Samples of one subject must stay together, or the result is too good. Name the column of "
        "subjects with --subject, or pass --subject none if every sample is from another one."
    )
    if likely := list(_columns_of_alike_samples(samples, kinds, neighbours)):
        raise InputError(f"Samples with the same {listing(likely)} are very alike. {fix}")
    for name in columns_named(samples, REPEAT_NAMES):
        if _numbers_repeats(categories(samples[name]), kinds):
            raise InputError(f"Column {name!r} suggests several samples per subject. {fix}")


def _columns_of_alike_samples(
    samples: pd.DataFrame, kinds: Integers, neighbours: Neighbours
) -> Iterator[str]:
    for name, column in samples.items():
        units = unit_numbers(column)
        if not _could_be_subjects(units, kinds) or np.bincount(units).max() > len(units) / 6:
            continue
        follows_group = varies_within(units, kinds).mean() < 0.1
        if follows_group and neighbours.are_alike(units, kinds):
            yield str(name)


def _numbers_repeats(labels: pd.Series, kinds: Integers) -> bool:
    """Whether a group has several samples under each of two labels, in similar numbers."""
    for kind in set(kinds):
        counts = labels[(kinds == kind) & (labels != "")].value_counts().to_numpy()
        if len(counts) > 1 and counts[1] >= max(FEWEST_SUBJECTS, counts[0] / 3):
            return True
    return False
