"""What the EM and SVD imputers share: a Gaussian whose covariance is low rank plus noise."""

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations.gaps import FillFromBasis


class LowRankImputer(Step):
    def _fit_covariance(self, standardised: Floats) -> tuple[Floats, float]:
        """The basis and the noise."""
        raise NotImplementedError

    def learn(self, data: Matrix) -> FillFromBasis:
        summary = data.summary
        return FillFromBasis(
            summary.mean, summary.divisor, *self._fit_covariance(data.standardised)
        )
