"""Stability selection: how often L1 logistic regression picks a feature on half of the samples.

Meinshausen and Bühlmann (2010), with the complementary pairs of Shah and Samworth (2013).
"""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.selection.logistic import TOLERANCE, logistic_paths

# Penalties, as shares of the smallest one that selects nothing on that half.
PATH = np.geomspace(0.9, 0.2, 6)


def complementary_halves(
    is_case: Mask, rows: Integers, n_pairs: int, rng: np.random.Generator
) -> Integers:
    """2 n_pairs rows of sample numbers. Each pair is disjoint and stratified by group."""
    sides = []
    for group in (rows[is_case[rows]], rows[~is_case[rows]]):
        group = np.resize(group, max(len(group), 2))
        shuffled = rng.permuted(np.tile(group, (n_pairs, 1)), axis=1)
        sides.append(shuffled[:, : len(group) // 2 * 2].reshape(2 * n_pairs, -1))
    return np.hstack(sides)


def stability_scores(
    values: Floats, is_case: Mask, subsamples: Integers, n_pairs: int, rng: np.random.Generator
) -> Floats:
    """Selection frequency averaged along the path, subsamples by features."""
    scores = np.empty((len(subsamples), values.shape[1]))
    equal = np.ones(len(is_case))
    for member, rows in enumerate(subsamples):
        halves = complementary_halves(is_case, rows, n_pairs, rng)
        counts = logistic_paths(values, is_case, equal, halves, PATH, 0.0, TOLERANCE, False)[
            0, :, :-1
        ]
        scores[member] = counts.mean(axis=0) / len(halves)
    return scores
