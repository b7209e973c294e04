"""Filling gaps."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask, fill_gaps
from omisig.core.jit import guarded_kernel
from omisig.core.matrix import Matrix
from omisig.core.ridge import masked_ridge
from omisig.operations.base import Operation, stored


@stored("zeros as gaps")
class ZerosAsGaps(Operation):
    features: Mask

    def __call__(self, data: Matrix) -> Matrix:
        return data.with_values(np.where((data.values == 0) & self.features, np.nan, data.values))


@stored("fill")
class Fill(Operation):
    values: Floats

    def __call__(self, data: Matrix) -> Matrix:
        return data.with_values(fill_gaps(data.values, self.values))


@stored("fill from basis")
class FillFromBasis(Operation):
    """Conditional means under the covariance `basis.T @ basis + noise * I`, once standardised."""

    mean: Floats
    sd: Floats
    basis: Floats
    noise: float

    def __call__(self, data: Matrix) -> Matrix:
        missing = np.isnan(data.values)
        if not missing.any():
            return data
        coordinates = masked_ridge((data.values - self.mean) / self.sd, self.basis, self.noise)
        rebuilt = coordinates @ self.basis * self.sd + self.mean
        return data.with_values(np.where(missing, rebuilt, data.values))


@stored("fill from neighbours")
class FillFromNeighbours(Operation):
    mean: Floats
    sd: Floats
    neighbours: Integers
    """Features by places, nearest first."""
    weights: Floats
    count: int

    def __call__(self, data: Matrix) -> Matrix:
        if (data.summary.observed == len(data.values)).all():
            return data
        table = (self.neighbours, self.weights, self.count)
        return data.with_values(_fill(data.values, self.mean, self.sd, *table))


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
