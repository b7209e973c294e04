"""Mean imputation, which needs no other feature."""

from omisig.core.arrays import Mask, fill_gaps
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix


class MeanImputer(Step):
    """Fill gaps with the feature's training mean."""

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.fill_ = data.summary.mean

    def apply(self, data: Matrix) -> Matrix:
        return data.with_values(fill_gaps(data.values, self.fill_))
