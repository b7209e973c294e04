"""kNN imputation from neighbouring features."""

from typing import Any

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.estimator import Step
from omisig.core.jit import guarded_kernel, kernel
from omisig.core.matrix import Matrix

# Neighbours kept beyond k, for samples that lack the nearest ones too.
_RESERVES = 12
# Found in float32 and then ranked exactly, so that rounding cannot change the list.
_SCREENING_MARGIN = 2
# Two features that share fewer samples look alike by chance.
_FEWEST_SHARED = 3
_DISTANCES_AT_ONCE = 1 << 23


class KNNFeatureImputer(Step):
    """Fill a gap with the inverse-distance mean of the sample's nearest *features*.

    The distance is the root mean square difference of two standardised features over the training
    samples that have both. A neighbour that the sample lacks is passed over for the next.
    """

    # The standardised training table, held only while some feature's neighbours are pending.
    _training: Floats | None = None

    def __init__(self, n_neighbors: int = 3) -> None:
        self.n_neighbors = n_neighbors

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.mean_, self.sd_ = data.summary.mean, data.summary.divisor
        n_samples, n_features = data.values.shape
        width = self.n_neighbors + _RESERVES
        self.neighbors_ = np.zeros((n_features, width), dtype=np.int32)
        self.weights_ = np.zeros((n_features, width))
        # The search is quadratic in the features, so on a wide table it waits until one has a gap.
        self._training = np.ascontiguousarray(data.standardised.T)
        self._pending = np.ones(n_features, dtype=bool)
        wide = n_features**2 > _DISTANCES_AT_ONCE // 64
        self._search(data.summary.observed < n_samples if wide else self._pending)

    def _search(self, wanted: Mask) -> None:
        if self._training is None or not (wanted & self._pending).any():
            return
        features = np.flatnonzero(wanted & self._pending)
        found = _nearest_features(self._training, features, self.neighbors_.shape[1])
        self.neighbors_[features], self.weights_[features] = found
        self._pending[features] = False
        if not self._pending.any():
            self._training = None

    def apply(self, data: Matrix) -> Matrix:
        has_gaps = data.summary.observed < len(data.values)
        if not has_gaps.any():
            return data
        self._search(has_gaps)
        table = (self.neighbors_, self.weights_, self.n_neighbors)
        return data.with_values(_fill(data.values, self.mean_, self.sd_, *table))

    def __getstate__(self) -> dict[str, Any]:
        """Finish the search first, so that a saved model holds no training samples."""
        if self._training is not None:
            self._search(self._pending)
        return super().__getstate__()


def _nearest_features(training: Floats, features: Integers, width: int) -> tuple[Integers, Floats]:
    """`training` is features by samples. Returns neighbours and weights, nearest first."""
    missing = np.isnan(training.T)
    filled = np.ascontiguousarray(np.where(missing, 0, training.T), dtype=np.float32)
    gap_features = np.nonzero(missing)[1].astype(np.uint32)
    gap_starts = np.r_[0, missing.sum(axis=1).cumsum()]
    neighbors = np.zeros((len(features), width), np.int32)
    weights = _search_features(training, filled, gap_starts, gap_features, features, neighbors)
    return neighbors, weights


@kernel
def _search_features(
    training: Floats,
    filled: Floats,
    gap_starts: Integers,
    gap_features: Integers,
    features: Integers,
    neighbors: Integers,
) -> Floats:
    """Fills `neighbors`, and returns their weights.

    `filled` is samples by features, 0 in the gaps, which are also listed sample by sample.
    A sum over shared samples is the sum over all, less each feature's squares in the other's gaps.
    """
    n_features, n_samples = training.shape
    weights, width = np.zeros(neighbors.shape), neighbors.shape[1]
    screened, exact = np.empty(width + _SCREENING_MARGIN), np.empty(width)
    candidates = np.empty(len(screened), np.int32)
    norms, observed = np.zeros(n_features, np.float32), np.zeros(n_features, np.float32)
    for other in range(n_features):
        for value in training[other]:
            norms[other] += value * value if value == value else 0.0
            observed[other] += value == value
    distances, shared = np.empty(n_features, np.float32), np.empty(n_features, np.float32)
    step = max(1, min(len(features), _DISTANCES_AT_ONCE // n_features))
    queries, products = (
        np.zeros((step, n_samples), np.float32),
        np.empty((step, n_features), np.float32),
    )
    for row, feature in enumerate(features):
        if row % step == 0:
            for query, upcoming in enumerate(features[row : row + step]):
                for sample in range(n_samples):
                    queries[query, sample] = -2 * filled[sample, upcoming]
            np.dot(queries, filled, products)
        product, own_norm, own_count = products[row % step], norms[feature], observed[feature]
        for other in range(n_features):
            distances[other], shared[other] = own_norm + norms[other] + product[other], own_count
        for sample in range(n_samples):
            if np.isnan(training[feature, sample]):
                for other in range(n_features):
                    distances[other] -= filled[sample, other] * filled[sample, other]
            else:
                square = filled[sample, feature] * filled[sample, feature]
                for gap in range(gap_starts[sample], gap_starts[sample + 1]):
                    lacking = gap_features[np.uint64(gap)]
                    distances[lacking] -= square
                    shared[lacking] -= np.float32(1)
        for other in range(n_features):
            usable = (shared[other] >= _FEWEST_SHARED) & (norms[other] > 0)
            distances[other] = distances[other] / shared[other] if usable else np.float32(np.inf)
        distances[feature] = np.inf
        screened[:] = np.inf
        for other in range(n_features):
            if distances[other] < screened[-1]:
                _insert(screened, candidates, np.float64(distances[other]), other)
        exact[:] = np.inf
        for place in range(len(screened)):
            if screened[place] == np.inf:
                break
            other = candidates[place]
            square_sum = count = 0.0
            for sample in range(n_samples):
                difference = training[feature, sample] - training[other, sample]
                square_sum += difference * difference if difference == difference else 0.0
                count += difference == difference
            if square_sum / count < exact[-1]:
                _insert(exact, neighbors[row], square_sum / count, np.int64(other))
        for place in range(width):
            weights[row, place] = 1 / max(np.sqrt(exact[place]), 1e-9)
    return weights


@kernel
def _insert(keys: Floats, items: Integers, key: float, item: int) -> None:
    place = len(keys) - 1
    while place > 0 and keys[place - 1] > key:
        keys[place], items[place] = keys[place - 1], items[place - 1]
        place -= 1
    keys[place], items[place] = key, item


@guarded_kernel
def _fill(
    values: Floats, mean: Floats, sd: Floats, neighbors: Integers, weights: Floats, k: int
) -> Floats:
    filled = values.copy()
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            if not np.isnan(values[i, j]):
                continue
            total, weight, used = 0.0, 0.0, 0
            for place in range(neighbors.shape[1]):
                other = neighbors[j, place]
                if used < k and not np.isnan(values[i, other]):
                    total += weights[j, place] * (values[i, other] - mean[other]) / sd[other]
                    weight += weights[j, place]
                    used += 1
            filled[i, j] = mean[j] + (sd[j] * total / weight if weight > 0 else 0.0)
    return filled
