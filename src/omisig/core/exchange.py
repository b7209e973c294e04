"""Shuffling outcomes among subjects, so that they keep their link to the confounders."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask

# Of pairwise swaps. A cell holds a fold's share of one stratum, which these mix well.
_ROUNDS = 40


def means_by(codes: Integers, values: Floats) -> Floats:
    """`codes` count from 0 without gaps."""
    totals = np.zeros((codes.max() + 1, *values.shape[1:]))
    np.add.at(totals, codes, values)
    return (totals.T / np.bincount(codes)).T


def varies_within(codes: Integers, values: np.ndarray) -> Mask:
    """For each unit, whether its samples' values differ."""
    first = np.unique(codes, return_index=True)[1]
    differs = (values != values[first[codes]]).reshape(len(codes), -1).any(axis=1)
    return np.bincount(codes, differs) > 0


def donors(
    rng: np.random.Generator, units: Integers, cells: Integers, pulls: Floats, traits: Floats
) -> Integers:
    """For each sample, the one whose outcome it gets when whole units swap theirs within cells.

    The log likelihood that a sample has an outcome is its row of `pulls` times the outcome's row of
    `traits`. A unit whose outcome varies swaps only with another such of the same size.
    """
    sizes, by_unit = np.bincount(units), np.argsort(units, kind="stable")
    starts = np.cumsum(sizes) - sizes
    shape = np.where(varies_within(units, traits), sizes, 0)
    own_cells = cells[by_unit[starts]] * (sizes.max() + 1) + shape
    giver = _shuffled(rng, own_cells, means_by(units, pulls), means_by(units, traits))[units]
    place = np.empty(len(units), int)
    place[by_unit] = np.arange(len(units)) - np.repeat(starts, sizes)
    return by_unit[starts[giver] + place % sizes[giver]]


def _shuffled(rng: np.random.Generator, cells: Integers, pulls: Floats, traits: Floats) -> Integers:
    """The conditional permutation of Berrett et al. (2020), by their pairwise sampler."""
    giver, in_order = np.arange(len(cells)), np.argsort(cells, kind="stable")
    if not np.ptp(pulls, axis=0).any():
        giver[in_order] = np.lexsort((rng.random(len(cells)), cells))
        return giver
    sorted_cells = cells[in_order]
    place = np.arange(len(cells)) - np.searchsorted(sorted_cells, sorted_cells)
    firsts = np.flatnonzero((place[:-1] % 2 == 0) & (sorted_cells[:-1] == sorted_cells[1:]))
    for _ in range(_ROUNDS):
        order = np.lexsort((rng.random(len(cells)), cells))
        one, other = order[firsts], order[firsts + 1]
        gain = (pulls[one] - pulls[other]) * (traits[giver[other]] - traits[giver[one]])
        swaps = rng.logistic(gain.sum(axis=1)) > 0
        one, other = one[swaps], other[swaps]
        giver[one], giver[other] = giver[other], giver[one]
    return giver
