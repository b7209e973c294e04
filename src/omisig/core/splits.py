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


def subject_weights(categories: np.ndarray, subjects: Integers | None) -> Floats:
    """Sample weights under which a subject counts once in a group, however often measured."""
    unit = (int(categories.max()) + 1) * subject_codes(subjects, len(categories)) + categories
    return 1 / np.bincount(unit)[unit]


def assign_folds(
    kinds: Integers,
    codes: Integers,
    n_folds: int,
    rng: np.random.Generator,
    strata: Integers | None = None,
    paired_up: bool = False,
) -> Integers:
    """Each sample's fold, from each subject's kind and each sample's subject.

    Shuffled subjects are dealt out like cards, kind by kind and the first kind last: cases, those in
    both groups, then controls. So every fold has each kind that has `n_folds` subjects. With `strata`
    and `paired_up`, the larger of two groups then changes places, so that as many as possible share
    a fold with their counterparts.
    """
    stratum = np.zeros(len(kinds), dtype=int)
    if strata is not None:
        stratum[codes] = strata
    dealing_turn = np.where(kinds == CONTROL, kinds.max() + 1, kinds)
    order = np.lexsort((rng.random(len(kinds)), stratum, dealing_turn))
    folds: Integers = np.empty(len(kinds), dtype=np.intp)
    folds[order] = np.arange(len(kinds)) % n_folds
    if stratum.any() and paired_up:
        folds = _beside_counterparts(folds, kinds, stratum, rng)
    return folds[codes]


def _beside_counterparts(
    folds: Integers, kinds: Integers, strata: Integers, rng: np.random.Generator
) -> Integers:
    """The larger group takes its places anew, each where its stratum is shortest of that group."""
    larger = CASE if (kinds == CASE).sum() > (kinds == CONTROL).sum() else CONTROL
    folds, movers = folds.copy(), rng.permutation(np.flatnonzero(kinds == larger))
    room = np.bincount(folds[movers], minlength=folds.max() + 1)
    counterparts = np.zeros((strata.max() + 1, len(room)))
    np.add.at(counterparts, (strata[kinds != larger], folds[kinds != larger]), 1)
    # Those who have most counterparts to themselves choose first, since room runs out.
    movers = movers[np.argsort(strata[movers], kind="stable")]
    turn = np.arange(len(movers)) - np.searchsorted(strata[movers], strata[movers])
    need = counterparts.sum(axis=1)[strata[movers]] / (1 + turn)
    placed = np.zeros(counterparts.shape)
    for mover in movers[np.argsort(-need, kind="stable")]:
        stratum = strata[mover]
        appeal = (counterparts[stratum] + 1e-3) / (1 + placed[stratum]) + 1e-9 * room
        fold = folds[mover] = np.where(room > 0, appeal, -1).argmax()
        room[fold] -= 1
        placed[stratum, fold] += 1
    return folds
