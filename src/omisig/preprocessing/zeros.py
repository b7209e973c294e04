"""Zeros that stand for "not detected" in a table of logs."""

from collections.abc import Sequence

import numpy as np

from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations import UNCHANGED, Operation
from omisig.operations.gaps import ZerosAsGaps
from omisig.preprocessing.scale import LARGEST_LOG, detect_scale
from omisig.settings import Scale, one_each

# Logs of counts plus one, and codes such as 0, 1, 2, reach down to their zeros.
_LEAST_LEVEL, _LEAST_SHARE_OF_MEDIAN = 3, 1 / 3


class ZerosAmongLogs(Step):
    """Taken as a log, such a zero would outweigh every real difference."""

    def __init__(self, scale: Scale | Sequence[Scale] = "auto") -> None:
        self.scale = scale

    def learn(self, data: Matrix) -> Operation:
        found = np.zeros(data.values.shape[1], bool)
        asked = one_each(Scale, self.scale, len(data.block_columns), "scale")
        for scale, columns in zip(asked, data.block_columns, strict=True):
            if np.fmin.reduce(data.summary.minimum[columns], initial=np.inf) == 0:
                found[columns] = _zeros_stand_apart(data.block(columns), scale)
        return ZerosAsGaps(found) if found.any() else UNCHANGED


def _zeros_stand_apart(block: Matrix, scale: Scale) -> bool:
    if scale not in ("auto", "none") or np.nanmedian(block.summary.maximum) > LARGEST_LOG:
        return False
    measured = block.values[block.values > 0]
    if not (measured % 1).any():
        return False
    low, median = np.quantile(measured, [0.01, 0.5])
    if low < max(_LEAST_LEVEL, _LEAST_SHARE_OF_MEDIAN * median):
        return False
    others = Matrix(np.where(block.values == 0, np.nan, block.values))
    return scale == "none" or detect_scale(others) == "none"


def scales_of(data: Matrix, asked: Scale | Sequence[Scale] = "auto") -> tuple[Scale, ...]:
    """Each block's. It is a fact about the file and reads no outcome, so all folds share one decision."""
    data = ZerosAmongLogs(asked).learn(data)(data)
    pairs = zip(
        one_each(Scale, asked, len(data.block_columns), "scale"), data.block_columns, strict=True
    )
    return tuple(
        detect_scale(data.block(own)) if scale == "auto" else scale for scale, own in pairs
    )
