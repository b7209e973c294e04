"""Mean imputation, which needs no other feature."""

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix


class MeanImputer(Step):
    """Fill gaps with the feature's training mean."""

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.fill_ = data.summary.mean

    def apply(self, data: Matrix) -> Matrix:
        return data.with_values(np.where(np.isnan(data.values), self.fill_, data.values))
