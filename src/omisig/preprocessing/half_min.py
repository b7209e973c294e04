"""halfMin imputation: a missing value was too small to detect."""

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.matrix import Matrix
from omisig.preprocessing.mean import MeanImputer


class HalfMinImputer(MeanImputer):
    """Fill gaps with half the feature's training minimum on the raw scale.

    Parameters
    ----------
    log_base
        None for raw values. For logs, their base: the fill is then min - log(2).
    """

    def __init__(self, log_base: float | None = None) -> None:
        self.log_base = log_base

    def learn(self, data: Matrix, is_case: Mask) -> None:
        minimum = np.fmin.reduce(data.values)  # One pass, where the whole summary takes two.
        minimum[np.isnan(minimum)] = 0
        if self.log_base is None:
            # Half of a negative minimum would lie above it.
            self.fill_ = np.minimum(minimum / 2, minimum)
        else:
            halving = np.log(2) / np.log(self.log_base)
            self.fill_ = minimum - halving / (1 if data.spread is None else data.spread)
