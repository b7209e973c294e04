"""Mean imputation, which needs no other feature."""

from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations.gaps import Fill


class MeanImputer(Step):
    """Fill gaps with the feature's training mean."""

    def learn(self, data: Matrix) -> Fill:
        return Fill(data.summary.mean)
