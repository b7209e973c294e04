"""kNN imputation from neighbouring features."""

from dataclasses import dataclass, replace

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel
from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations import Operation
from omisig.operations.gaps import FillFromNeighbours

# Neighbours kept beyond k, for samples that lack the nearest ones too.
_RESERVES = 12
# Found in float32 and then ranked exactly, so that rounding cannot change the list.
_SCREENING_MARGIN = 2
# Two features that share fewer samples look alike by chance.
_FEWEST_SHARED = 3
# Features on a side of a square of distances that stays in the cache.
_TILE = 256
# A key is a float32 distance widened to float64, with the neighbour's number in the spare bits.
_ITEM_BITS = (1 << 28) - 1


class KNNFeatureImputer(Step):
    """Fill a gap with the inverse-distance mean of the sample's nearest *features*.

    The distance is the root mean square difference of two standardised features over the training
    samples that have both. A neighbour that the sample lacks is passed over for the next.
    """

    def __init__(self, n_neighbors: int = 3) -> None:
        self.n_neighbors = n_neighbors

    def learn(self, data: Matrix) -> Operation:
        summary, (n_samples, n_features) = data.summary, data.values.shape
        shape = n_features, self.n_neighbors + _RESERVES
        table = np.zeros(shape, np.int32), np.zeros(shape), self.n_neighbors
        everything = np.ones(n_features, dtype=bool)
        unsearched = _PartlySearched(
            FillFromNeighbours(summary.mean, summary.divisor, *table),
            np.ascontiguousarray(data.standardised.T),
            everything,
        )
        # The search is quadratic in the features, so on a wide table it waits until one has a gap.
        found = unsearched.searched(
            summary.observed < n_samples if n_features > 2 * _TILE else everything
        )
        return found if found.pending.any() else found.fill


@dataclass(frozen=True, eq=False)
class _PartlySearched(Operation):
    fill: FillFromNeighbours
    training: Floats
    """Features by samples, standardised."""
    pending: Mask
    """The features whose neighbours have not been searched for."""

    def searched(self, wanted: Mask) -> _PartlySearched:
        features = np.flatnonzero(wanted & self.pending)
        if not len(features):
            return self
        neighbours, weights = self.fill.neighbours.copy(), self.fill.weights.copy()
        found = _nearest_features(self.training, features, neighbours.shape[1])
        neighbours[features], weights[features] = found
        fill = replace(self.fill, neighbours=neighbours, weights=weights)
        return replace(self, fill=fill, pending=self.pending & ~wanted)

    def __call__(self, data: Matrix) -> Matrix:
        return self.searched(data.summary.observed < len(data.values)).fill(data)

    def for_storing(self) -> Operation:
        return self.searched(self.pending).fill


def _nearest_features(training: Floats, features: Integers, width: int) -> tuple[Integers, Floats]:
    """`training` is features by samples. Returns neighbours and weights, nearest first."""
    n_features, n_samples = training.shape
    order = np.r_[features, np.delete(np.arange(n_features), features)]
    side = min(_TILE, -(-n_features // 8) * 8)
    filled = np.zeros((-(-n_features // side), side, n_samples), np.float32)
    filled.reshape(-1, n_samples)[:n_features] = training[order]
    gaps = np.flatnonzero(np.isnan(filled))
    filled.flat[gaps] = 0
    gap_starts = gaps.searchsorted(np.arange(0, filled.size + 1, n_samples))
    kept = width + _SCREENING_MARGIN
    keys = _screen(filled, gap_starts, gaps % n_samples, order, len(features), kept)
    candidates = np.where(np.isinf(keys), -1, keys.view(np.int64) & _ITEM_BITS)
    exact = _exact_distances(training, features, candidates)
    nearest = np.lexsort((candidates, exact))[:, :width]
    neighbors, exact = (np.take_along_axis(one, nearest, axis=1) for one in (candidates, exact))
    return neighbors.clip(0), 1 / np.sqrt(exact).clip(1e-9)


@kernel
def _screen(
    filled: Floats, gap_starts: Integers, gaps: Integers, order: Integers, n_wanted: int, kept: int
) -> Floats:
    """The lowest keys for the first `n_wanted` features of `order`, measuring each pair once.

    `filled` is tiles by features by samples, with 0 in the gaps, which `gaps` lists feature by
    feature. A sum over shared samples is the sum over all, less each one's squares in the other's gaps.
    """
    n_tiles, side, n_samples = filled.shape
    squares = np.empty((n_tiles, n_samples, side), np.float32)
    norms = np.zeros((n_tiles, side), np.float32)
    # A pair is of interest if it is within the reach of either feature.
    reach = np.empty((n_tiles, side), np.float32)
    for tile in range(n_tiles):
        for i in range(side):
            reach[tile, i] = np.inf if tile * side + i < n_wanted else -np.inf
            for sample in range(n_samples):
                squares[tile, sample, i] = filled[tile, i, sample] ** 2
                norms[tile, i] += squares[tile, sample, i]
    keys = np.full((n_wanted, kept), np.inf)
    products = np.empty((side, side), np.float32)
    # Padded, since it is read down its columns and a power of two would thrash the cache.
    their_sums = np.empty((side, side + 8), np.float32)
    has, observed = np.empty((n_samples, side), np.float32), np.empty(side, np.float32)
    distances, shared = np.empty(side, np.float32), np.empty(side, np.float32)
    hits = np.empty(side, np.uint8)
    eight_hits = hits.view(np.uint64)
    for ours in range(-(-n_wanted // side)):
        has[:] = 1
        for i in range(side):
            first, last = gap_starts[ours * side + i], gap_starts[ours * side + i + 1]
            observed[i] = n_samples - (last - first)
            for gap in range(first, last):
                has[gaps[gap], i] = 0
        for theirs in range(ours, n_tiles):
            np.dot(filled[theirs], filled[ours].T, products)
            for i in range(side):
                for j in range(side):
                    their_sums[i, j] = norms[theirs, j]
                for gap in range(gap_starts[ours * side + i], gap_starts[ours * side + i + 1]):
                    sample = gaps[gap]
                    for j in range(side):
                        their_sums[i, j] -= squares[theirs, sample, j]
            for j in range(min(side, len(order) - theirs * side)):
                other, their_reach = theirs * side + j, reach[theirs, j]
                for i in range(side):
                    distances[i] = their_sums[i, j]
                for i in range(side):
                    distances[i] += norms[ours, i] - np.float32(2) * products[j, i]
                    shared[i] = observed[i]
                for gap in range(gap_starts[other], gap_starts[other + 1]):
                    sample = gaps[gap]
                    for i in range(side):
                        distances[i] -= squares[ours, sample, i]
                        shared[i] -= has[sample, i]
                for i in range(side):
                    distances[i] /= shared[i]
                    is_near = (distances[i] <= reach[ours, i]) | (distances[i] <= their_reach)
                    hits[i] = is_near & (shared[i] >= _FEWEST_SHARED)
                for word in range(len(eight_hits)):
                    for i in range(8 * word, 8 * word + 8 if eight_hits[word] else 0):
                        own = ours * side + i
                        if not hits[i] or own >= other:
                            continue
                        bits = np.float64(max(distances[i], np.float32(1e-30))).view(np.int64)
                        if distances[i] <= reach[ours, i] and norms[theirs, j] > 0:
                            reach[ours, i] = _insert(keys, own, bits | order[other])
                        if distances[i] <= reach[theirs, j] and norms[ours, i] > 0:
                            reach[theirs, j] = _insert(keys, other, bits | order[own])
    return keys


@kernel
def _insert(keys: Floats, row: int, bits: int) -> float:
    """Keeps the row's lowest keys in order, without branches, and returns the highest of them."""
    key = np.int64(bits).view(np.float64)
    below = 0.0
    for place in range(keys.shape[1]):
        here = keys[row, place]
        keys[row, place], below = max(below, min(here, key)), here
    return keys[row, keys.shape[1] - 1]


@kernel
def _exact_distances(training: Floats, features: Integers, candidates: Integers) -> Floats:
    exact = np.full(candidates.shape, np.inf)
    for row, feature in enumerate(features):
        for place, other in enumerate(candidates[row]):
            if other < 0:
                break
            square_sum = count = 0.0
            for sample in range(training.shape[1]):
                difference = training[feature, sample] - training[other, sample]
                square_sum += difference * difference if difference == difference else 0.0
                count += difference == difference
            exact[row, place] = square_sum / count
    return exact
