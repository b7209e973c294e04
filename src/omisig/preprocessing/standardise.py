"""Mean 0 and SD 1."""

from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations.scales import Standardise


class Standardiser(Step):
    """Centre and scale by the observed training cells. Missing cells stay missing."""

    def learn(self, data: Matrix) -> Standardise:
        return Standardise(data.summary.mean, data.summary.divisor)
