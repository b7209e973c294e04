"""Stratified folds that keep a subject's samples together."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask

CONTROL, CASE, BOTH = 0, 1, 2


def subject_codes(subjects: Integers | None, n_samples: int) -> Integers:
    """Subjects numbered from 0 without gaps; with none given, each sample is its own."""
    return np.arange(n_samples) if subjects is None else np.unique(subjects, return_inverse=True)[1]


def subject_kinds(is_case: Mask, subjects: Integers) -> Integers:
    """CONTROL, CASE or BOTH for each subject."""
    cases, samples = np.bincount(subjects, weights=is_case), np.bincount(subjects)
    return np.where(cases == 0, CONTROL, np.where(cases == samples, CASE, BOTH))


def count_subjects(is_case: Mask, subjects: Integers | None) -> tuple[int, int]:
    """How many subjects have a case sample, and how many a control sample."""
    codes = subject_codes(subjects, len(is_case))
    return len(np.unique(codes[is_case])), len(np.unique(codes[~is_case]))


def subject_weights(is_case: Mask, subjects: Integers | None) -> Floats:
    """Sample weights under which a subject counts once in a group, however often measured."""
    unit = 2 * subject_codes(subjects, len(is_case)) + is_case
    return 1 / np.bincount(unit)[unit]


def assign_folds(
    is_case: Mask,
    subjects: Integers | None,
    n_folds: int,
    rng: np.random.Generator,
    strata: Integers | None = None,
) -> Integers:
    """Each sample's fold.

    Shuffled subjects are dealt out like cards: cases, those in both groups, then controls. So every
    fold has both groups as long as each group has `n_folds` subjects.
    """
    codes = subject_codes(subjects, len(is_case))
    kinds = subject_kinds(is_case, codes)
    stratum = np.zeros(len(kinds), dtype=int)
    if strata is not None:
        stratum[codes] = strata
    dealing_turn = np.array([2, 0, 1])[kinds]
    order = np.lexsort((rng.random(len(kinds)), stratum, dealing_turn))
    folds = np.empty(len(kinds), dtype=np.intp)
    folds[order] = np.arange(len(kinds)) % n_folds
    return folds[codes]


def inner_folds(
    is_case: Mask, subjects: Integers | None, rng: np.random.Generator, n_folds: int = 5
) -> Mask:
    """Folds by samples: who is held out. Empty when a group has a single subject."""
    n_folds = min(n_folds, *count_subjects(is_case, subjects))
    if n_folds < 2:
        return np.zeros((0, len(is_case)), dtype=bool)
    return assign_folds(is_case, subjects, n_folds, rng) == np.arange(n_folds)[:, None]
