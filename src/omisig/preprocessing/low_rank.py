"""What the EM and SVD imputers share: a Gaussian whose covariance is low rank plus noise."""

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.core.ridge import masked_ridge


class LowRankImputer(Step):
    """Conditional means under the covariance `basis_.T @ basis_ + noise_ * I`, once standardised."""

    def _fit_covariance(self, standardised: Floats) -> tuple[Floats, float]:
        raise NotImplementedError

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.mean_, self.sd_ = data.summary.mean, data.summary.divisor
        self.basis_, self.noise_ = self._fit_covariance(data.standardised)

    def apply(self, data: Matrix) -> Matrix:
        missing = np.isnan(data.values)
        if not missing.any():
            return data
        coordinates = masked_ridge((data.values - self.mean_) / self.sd_, self.basis_, self.noise_)
        rebuilt = coordinates @ self.basis_ * self.sd_ + self.mean_
        return data.with_values(np.where(missing, rebuilt, data.values))
