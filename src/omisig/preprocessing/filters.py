"""Drop the features that the training samples cannot describe."""

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.errors import InputError


class FeatureFilter(Step):
    """Drop features that are empty, constant or missing in over `max_missing` of the samples."""

    def __init__(self, max_missing: float = 0.8) -> None:
        self.max_missing = max_missing

    def learn(self, data: Matrix, is_case: Mask) -> None:
        summary, n_samples = data.summary, len(data.values)
        present = n_samples - summary.observed <= self.max_missing * n_samples
        self.kept_ = np.flatnonzero(summary.varies & present)
        if not len(self.kept_):
            raise InputError(
                f"No feature is usable in {n_samples} sample{'s' * (n_samples > 1)}: each is "
                f"constant or over {self.max_missing:.0%} missing. Check the table, or raise "
                "max_missing."
            )

    def apply(self, data: Matrix) -> Matrix:
        return data if len(self.kept_) == data.values.shape[1] else data.select(self.kept_)

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names[self.kept_]
