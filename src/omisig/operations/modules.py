"""From features to the values of modules."""

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers
from omisig.core.jit import guarded_kernel
from omisig.core.matrix import Matrix
from omisig.core.ridge import masked_ridge
from omisig.operations.base import Operation, stored


class ToModules(Operation):
    def membership(self) -> sparse.csr_array:
        """Modules by features: each member's weight."""
        raise NotImplementedError


@stored("average modules")
class AverageModules(ToModules):
    mean: Floats
    sd: Floats
    labels: Integers
    """Each feature's module."""

    def __call__(self, data: Matrix) -> Matrix:
        sizes = np.bincount(self.labels)
        weights = 1 / (self.sd * sizes[self.labels])
        sums = _weighted_sums(data.values, self.mean, weights, self.labels, len(sizes))
        return data.with_features(sums)

    def membership(self) -> sparse.csr_array:
        weights = 1 / np.bincount(self.labels)[self.labels]
        return sparse.csr_array((weights, (self.labels, np.arange(len(self.labels)))))


@stored("encode modules")
class EncodeModules(ToModules):
    mean: Floats
    norm: Floats
    codes: sparse.csc_array
    ridge: float

    def __call__(self, data: Matrix) -> Matrix:
        scaled = data.values - self.mean
        scaled /= self.norm
        return data.with_features(
            np.ascontiguousarray(masked_ridge(scaled, self.codes, self.ridge))
        )

    def membership(self) -> sparse.csr_array:
        return self.codes.tocsr()


@guarded_kernel
def _weighted_sums(
    values: Floats, mean: Floats, weights: Floats, labels: Integers, n_modules: int
) -> Floats:
    sums = np.zeros((len(values), n_modules))
    for i in range(len(values)):
        for j in range(len(labels)):
            sums[i, labels[j]] += (values[i, j] - mean[j]) * weights[j]
    return sums
