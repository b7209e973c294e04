"""halfMin imputation: a missing value was too small to detect."""

import numpy as np

from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations.gaps import Fill


class HalfMinImputer(Step):
    """Fill gaps with half the feature's training minimum on the raw scale.

    Parameters
    ----------
    log_base
        None for raw values. For logs, their base: the fill is then min - log(2).
    """

    def __init__(self, log_base: float | None = None) -> None:
        self.log_base = log_base

    def learn(self, data: Matrix) -> Fill:
        minimum = np.fmin.reduce(data.values)  # One pass, where the whole summary takes two.
        minimum[np.isnan(minimum)] = 0
        if self.log_base is None:
            # Half of a negative minimum would lie above it.
            return Fill(np.minimum(minimum / 2, minimum))
        halving = np.log(2) / np.log(self.log_base)
        return Fill(minimum - halving / (1 if data.spread is None else data.spread))
