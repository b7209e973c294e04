"""Recognise the scale of a table and bring it to log2."""

from collections.abc import Sequence

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.jit import kernel
from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations.scales import Log2
from omisig.settings import Scale, one_each

# No logarithm of a measurement is this large, in any base in use.
LARGEST_LOG = 60
# Below this share, negative values are stray blank subtractions and not part of the scale.
_STRAY_NEGATIVES = 0.01


def detect_scale(data: Matrix) -> Scale:
    """Judge by the most abundant quarter of the features, where noise floors do not interfere.

    Raw intensities there are large, or else vary widely about their level and lean to the right.
    Logs and standardised values do neither.
    """
    summary = data.summary
    varying = np.flatnonzero(summary.varies)
    if not len(varying):
        return "none"
    abundant = varying[np.argsort(summary.mean[varying])[len(varying) * 3 // 4 :]]
    mean, sd = summary.mean[abundant], summary.sd[abundant]
    negative, zero, fractional = _count_kinds(data.values) / summary.observed.sum()
    large = _middle(summary.maximum[abundant]) > LARGEST_LOG
    steadiness = _middle(mean / sd)
    if negative > _STRAY_NEGATIVES:
        centred = steadiness < 1 / 3
        return "signed" if large and not centred else "none"
    if not large:
        deviations = np.nan_to_num((data.values[:, abundant] - mean) / sd)
        skew = (deviations * deviations * deviations).sum(axis=0) / summary.observed[abundant]
        if steadiness > 1 / 0.15 or _middle(skew) < 0.3:
            return "none"
    if zero and not fractional and not negative and _has_small_counts(data.values):
        return "counts"
    return "raw"


def _has_small_counts(values: Floats) -> bool:
    """A stray 1 among peak areas is not enough."""
    return all((values == count).any() for count in (1, 2, 3))


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


@kernel
def _count_kinds(values: Floats) -> Floats:
    negative = zero = fractional = np.int64(0)
    for value in values.ravel():
        negative += value < 0
        zero += value == 0
        fractional += value > np.floor(value)
    return np.array([negative, zero, fractional], dtype=np.float64)


class ScaleTransform(Step):
    """Bring raw measurements to a log2 scale, and leave logged or standardised ones alone.

    Parameters
    ----------
    scale
        "raw": log2, with zeros and negatives, which mean not detected, at half the feature's
        smallest positive training value. "counts": log2(x + 1). "signed": the generalised log
        log2((x + sqrt(x² + c²)) / 2), with c the median size of the negative training values.
        "none": unchanged. "auto" decides from the training samples and stores `scale_`.
    """

    operation_: Log2

    def __init__(self, scale: Scale | Sequence[Scale] = "auto") -> None:
        self.scale = scale

    def learn(self, data: Matrix) -> Log2:
        scales, floors = [], np.ones(data.values.shape[1])
        asked = one_each(Scale, self.scale, len(data.block_columns), "scale")
        for scale, columns in zip(asked, data.block_columns, strict=True):
            block = data.block(columns)
            scales.append(detect_scale(block) if scale == "auto" else scale)
            if scales[-1] == "raw":
                lowest = block.summary.minimum
                if (lowest <= 0).any():
                    lowest = np.where(block.values > 0, block.values, np.inf).min(axis=0)
                floors[columns] = np.where(np.isfinite(lowest), lowest / 2, 1.0)
            elif scales[-1] == "signed" and (block.values < 0).any():
                floors[columns] = -np.median(block.values[block.values < 0])
        return Log2(tuple(scales), floors)

    @property
    def scale_(self) -> str:
        return ", ".join(self.operation_.scales)
