"""What the molecules have to beat: the covariates alone."""

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.core.regression import Design
from omisig.learners import RidgeModel
from omisig.recipes import Pipeline


class CovariatesAsFeatures(Step):
    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.design_ = Design(data.covariates)

    def apply(self, data: Matrix) -> Matrix:
        return data.with_features(self.design_(data.covariates))


def covariates_alone(seed: int) -> Pipeline:
    return Pipeline([CovariatesAsFeatures()], RidgeModel(seed))
