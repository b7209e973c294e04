"""What all kinds of module share."""

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.estimator import Step
from omisig.core.jit import guarded_kernel
from omisig.core.matrix import Matrix
from omisig.errors import InputError


def module_count(requested: int | None, n_features: int, features_per_module: int = 2) -> int:
    """100 unless told, or fewer for few features; a stated number stops at all of them."""
    if requested is None:
        return min(100, -(-n_features // features_per_module))
    if requested < 1:
        raise InputError(f"n_modules must be at least 1, not {requested}.")
    return min(requested, n_features)


class Modules(Step):
    makes_modules = True
    n_modules_: int

    def membership(self) -> sparse.csr_array:
        """Modules by features: each member's weight."""
        raise NotImplementedError

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return np.array([f"M{number + 1}" for number in range(self.n_modules_)], dtype=object)


class Clusters(Modules):
    """Each feature is in one module, whose value is the mean of its standardised members."""

    allows_missing = False
    n_modules: int | None

    def _cluster(self, features: Floats, n_modules: int) -> Integers:
        """`features` is features by samples, standardised."""
        raise NotImplementedError

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.mean_, self.sd_ = data.summary.mean, data.summary.divisor
        labels = self._cluster(data.standardised.T, module_count(self.n_modules, len(self.mean_)))
        # Numbered by first member, so that equal clusterings get equal names.
        _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
        self.labels_ = np.argsort(np.argsort(first))[labels]
        self.n_modules_ = len(first)

    def apply(self, data: Matrix) -> Matrix:
        weights = 1 / (self.sd_ * np.bincount(self.labels_)[self.labels_])
        sums = _weighted_sums(data.values, self.mean_, weights, self.labels_, self.n_modules_)
        return data.with_features(sums)

    def membership(self) -> sparse.csr_array:
        weights = 1 / np.bincount(self.labels_)[self.labels_]
        return sparse.csr_array((weights, (self.labels_, np.arange(len(self.labels_)))))


@guarded_kernel
def _weighted_sums(
    values: Floats, mean: Floats, weights: Floats, labels: Integers, n_modules: int
) -> Floats:
    sums = np.zeros((len(values), n_modules))
    for i in range(len(values)):
        for j in range(len(labels)):
            sums[i, labels[j]] += (values[i, j] - mean[j]) * weights[j]
    return sums
