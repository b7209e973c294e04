"""Mean 0 and SD 1."""

from dataclasses import replace

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix


class Standardiser(Step):
    """Centre and scale by the observed training cells. Missing cells stay missing."""

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.mean_, self.sd_ = data.summary.mean, data.summary.divisor

    def apply(self, data: Matrix) -> Matrix:
        values = data.values - self.mean_
        values /= self.sd_
        return replace(data, values=values, spread=self.sd_)
