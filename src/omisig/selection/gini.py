"""The Gini index: how much the best single split on a feature lowers the impurity."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel

_FEATURES_AT_ONCE = 4096


def presort(values: Floats) -> tuple[Integers, Mask]:
    """Features by samples: the rows in rising order, and whether the next one's value is higher."""
    order, rises = np.empty(values.T.shape, np.int32), np.zeros(values.T.shape, bool)
    for start in range(0, len(order), _FEATURES_AT_ONCE):
        part = slice(start, start + _FEATURES_AT_ONCE)
        features = np.ascontiguousarray(values.T[part])
        order[part] = features.argsort(axis=1)
        features = np.sort(features, axis=1)
        rises[part, :-1] = features[:, 1:] > features[:, :-1]
    return order, rises


@kernel
def gini_scores(order: Integers, rises: Mask, is_case: Mask, subsamples: Integers) -> Floats:
    """Subsamples by features. One pass over a feature serves all subsamples.

    They lie along the vectorised axis.

    With n rows and c cases, a left side of l rows and k cases lowers the impurity by
    2 (k n - l c)² / (n² l (n - l)). The sum k n - l c is called the excess.
    """
    n_features, n_samples = order.shape
    n_subsamples, size = subsamples.shape
    lanes = -(-n_subsamples // 16) * 16
    copies, row_excess = np.zeros((n_samples, lanes)), np.zeros((n_samples, lanes))
    for member in range(n_subsamples):
        n_cases = 0
        for row in subsamples[member]:
            n_cases += is_case[row]
        for row in subsamples[member]:
            copies[row, member] += 1
            row_excess[row, member] += size * is_case[row] - n_cases
    scores = np.empty((n_subsamples, n_features))
    left, excess, best = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for feature in range(n_features):
        for lane in range(lanes):
            left[lane] = excess[lane] = best[lane] = 0
        for place in range(n_samples):
            row, can_split = order[feature, place], np.float64(rises[feature, place])
            for lane in range(lanes):
                left[lane] += copies[row, lane]
                excess[lane] += row_excess[row, lane]
                gain = can_split * excess[lane] ** 2 / max(left[lane] * (size - left[lane]), 1.0)
                best[lane] = gain if gain > best[lane] else best[lane]
        for member in range(n_subsamples):
            scores[member, feature] = best[member] * (2 / size**2)
    return scores
