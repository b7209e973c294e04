"""What all kinds of module share."""

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.estimators.base import Step
from omisig.operations.modules import AverageModules


def module_count(requested: int | None, n_features: int, features_per_module: int = 2) -> int:
    """100 unless told, or fewer for few features; a stated number stops at all of them."""
    if requested is None:
        return min(100, -(-n_features // features_per_module))
    if requested < 1:
        raise InputError(f"n_modules must be at least 1, not {requested}.")
    return min(requested, n_features)


class Modules(Step):
    n_modules_: int

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return module_names(self.n_modules_)


def module_names(count: int) -> np.ndarray:
    return np.array([f"M{number + 1}" for number in range(count)], dtype=object)


class Clusters(Modules):
    """Each feature is in one module, whose value is the mean of its standardised members."""

    allows_missing = False
    n_modules: int | None

    def _cluster(self, features: Floats, n_modules: int) -> Integers:
        """`features` is features by samples, standardised."""
        raise NotImplementedError

    def learn(self, data: Matrix) -> AverageModules:
        count = module_count(self.n_modules, data.values.shape[1])
        labels = self._cluster(data.standardised.T, count)
        # Numbered by first member, so that equal clusterings get equal names.
        _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
        self.labels_, self.n_modules_ = np.argsort(np.argsort(first))[labels], len(first)
        return AverageModules(data.summary.mean, data.summary.divisor, self.labels_)
