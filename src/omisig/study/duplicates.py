"""Samples that are so alike that they probably come from one subject."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from omisig.core.arrays import Floats, Integers
from omisig.core.matrix import Matrix
from omisig.core.splits import subject_codes
from omisig.learners.scorers import closeness
from omisig.preprocessing import ScaleTransform

# A pair counts when its squared distance is below this share of that to each one's tenth neighbour.
_NEAR, _NEIGHBOUR = 0.3, 10
# With fewer features, two subjects can be that close by chance. More than the second add nothing.
_FEWEST_FEATURES, _ENOUGH_FEATURES = 30, 2000
_ROWS_AT_ONCE = 256


def near_duplicates(data: Matrix) -> Integers:
    """Pairs of rows of different subjects, as a list of two columns."""
    n_samples, n_features = data.values.shape
    if n_features < _FEWEST_FEATURES or n_samples <= _NEIGHBOUR:
        return np.empty((0, 2), int)
    data = data.select(np.arange(0, n_features, 1 + n_features // _ENOUGH_FEATURES))
    scale = ScaleTransform()
    scale.learn(data, np.zeros(n_samples, bool))
    points = np.nan_to_num(scale.apply(data).standardised).astype(np.float32)
    neighbours, distances = _nearest(points)
    # Gaps make a sample look average, so a pair must be closer than both are to the average.
    reach = _NEAR * np.minimum(distances[:, -1], 2 * (points**2).sum(axis=1))
    first, place = np.nonzero(distances < np.minimum(reach[:, None], reach[neighbours]))
    second, subjects = neighbours[first, place], subject_codes(data.subjects, n_samples)
    return np.column_stack([first, second])[
        (first < second) & (subjects[first] != subjects[second])
    ]


def _nearest(points: Floats) -> tuple[Integers, Floats]:
    neighbours, distances = [], []
    for start in range(0, len(points), _ROWS_AT_ONCE):
        block = -closeness(points[start : start + _ROWS_AT_ONCE], points)
        np.fill_diagonal(block[:, start:], np.inf)
        neighbours.append(np.argpartition(block, _NEIGHBOUR - 1, axis=1)[:, :_NEIGHBOUR].copy())
        distances.append(np.take_along_axis(block, neighbours[-1], axis=1))
    return np.vstack(neighbours), np.vstack(distances)


def merged_subjects(data: Matrix, pairs: Integers) -> Integers:
    subjects = subject_codes(data.subjects, len(data.values))
    links = sparse.coo_array(
        (np.ones(len(pairs)), subjects[pairs].T), shape=(subjects.max() + 1,) * 2
    )
    return connected_components(links, directed=False)[1][subjects]
