"""Samples that are so alike that they probably come from one subject."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from omisig.core.arrays import Floats, Integers, fill_gaps, row_medians
from omisig.core.distances import closeness
from omisig.core.matrix import Matrix
from omisig.preprocessing import ScaleTransform

# A pair counts when its squared distance is below this share of that to each one's tenth neighbour.
_NEAR, _NEIGHBOUR = 0.3, 10
# With fewer features, two subjects can be that close by chance. More than the second add nothing.
_FEWEST_FEATURES, _ENOUGH_FEATURES = 30, 2000
# So can samples in which fewer features than this, in effect, differ from the usual value.
_FEWEST_TELLING = 8
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Neighbours:
    rows: Integers
    """For each sample, the nearest others, nearest first."""
    distances: Floats
    reach: Floats
    """The squared distance within which another sample is a copy of it."""

    @classmethod
    def of(cls, data: Matrix) -> Neighbours:
        n_samples, n_features = data.values.shape
        data = data.select(np.arange(0, n_features, 1 + n_features // _ENOUGH_FEATURES))
        points = fill_gaps(ScaleTransform().learn(data)(data).standardised)
        rows, distances = _nearest(points.astype(np.float32))
        # Gaps make a sample look average, so a pair must be closer than both are to the average.
        reach = _NEAR * np.minimum(distances[:, -1], 2 * (points**2).sum(axis=1))
        unusual = (points - row_medians(points.T)) ** 2
        telling = unusual.sum(axis=1) ** 2 >= _FEWEST_TELLING * (unusual**2).sum(axis=1).clip(1e-12)
        can_tell = n_features >= _FEWEST_FEATURES and n_samples > _NEIGHBOUR
        return cls(rows, distances, reach * telling * can_tell)

    def duplicates(self, subjects: Integers) -> Integers:
        """Pairs of rows of different subjects, as a list of two columns."""
        reach = np.minimum(self.reach[:, None], self.reach[self.rows])
        first, place = np.nonzero((self.distances < reach) & (reach > 0))
        second = self.rows[first, place]
        is_new = (first < second) & (subjects[first] != subjects[second])
        return np.column_stack([first, second])[is_new]

    def are_alike(self, units: Integers, kinds: Integers) -> bool:
        """Whether a sample's nearest neighbour is of its own unit far more often than by chance."""
        mates = np.bincount(units)[units] - 1
        if not mates.any():
            return False
        own_group = np.bincount(kinds)[kinds]
        chance = min(float(np.mean((mates / own_group)[mates > 0])), 1.0)
        hits, trials = int((units[self.rows[:, 0]] == units).sum()), int((mates > 0).sum())
        # Neighbours tend to be mutual, so a hit comes twice.
        p = stats.binom.sf(hits // 2 - 1, (trials + 1) // 2, chance)
        return bool(hits / trials > 0.2 + chance and p < 1e-4)


def _nearest(points: Floats) -> tuple[Integers, Floats]:
    neighbours, distances, count = [], [], min(_NEIGHBOUR, len(points) - 1)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        block = -closeness(points[start : start + _ROWS_AT_ONCE], points)
        np.fill_diagonal(block[:, start:], np.inf)
        rows = np.argpartition(block, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(block, rows, axis=1).argsort(axis=1)
        neighbours.append(np.take_along_axis(rows, order, axis=1))
        distances.append(np.take_along_axis(block, neighbours[-1], axis=1))
    return np.vstack(neighbours), np.vstack(distances)


def joined(subjects: Integers, pairs: Integers) -> Integers:
    """The subjects, with those of each pair of rows made one."""
    links = sparse.coo_array(
        (np.ones(len(pairs)), subjects[pairs].T), shape=(subjects.max() + 1,) * 2
    )
    return connected_components(links, directed=False)[1][subjects]
