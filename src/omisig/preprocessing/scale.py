"""Recognise the scale of a table and bring it to log2."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Step
from omisig.core.jit import kernel
from omisig.core.matrix import Matrix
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
    if zero and not fractional and not negative and (data.values == 1).any():
        return "counts"
    return "raw"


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

    def __init__(self, scale: Scale | Sequence[Scale] = "auto") -> None:
        self.scale = scale

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.scales_: list[str] = []
        # For raw features, the value that stands for not detected; for signed ones, c.
        self.floor_ = np.ones(data.values.shape[1])
        asked = one_each(Scale, self.scale, len(data.block_columns), "scale")
        for scale, columns in zip(asked, data.block_columns, strict=True):
            block = data.block(columns)
            self.scales_.append(detect_scale(block) if scale == "auto" else scale)
            if self.scales_[-1] == "raw":
                lowest = block.summary.minimum
                if (lowest <= 0).any():
                    lowest = np.where(block.values > 0, block.values, np.inf).min(axis=0)
                self.floor_[columns] = np.where(np.isfinite(lowest), lowest / 2, 1.0)
            elif self.scales_[-1] == "signed" and (block.values < 0).any():
                self.floor_[columns] = -np.median(block.values[block.values < 0])

    @property
    def scale_(self) -> str:
        return ", ".join(self.scales_)

    def feature_scales(self, data: Matrix) -> np.ndarray:
        return np.array(self.scales_)[data.block_numbers]

    def apply(self, data: Matrix) -> Matrix:
        if data.blocks is None:
            logs = to_log2(data.values, self.scales_[0], self.floor_)
        else:
            logs = np.empty_like(data.values)
            for scale, columns in zip(self.scales_, data.block_columns, strict=True):
                logs[:, columns] = to_log2(data.values[:, columns], scale, self.floor_[columns])
        return replace(data, values=logs, scales=tuple(self.scales_), floors=self.floor_)


def to_log2(values: Floats, scale: str, floor: Floats) -> Floats:
    if scale == "raw":
        return np.log2(np.where(values <= 0, floor, values))
    if scale == "counts":
        return np.log2(np.maximum(values, 0) + 1)
    if scale == "signed":
        return np.arcsinh(values / floor) / np.log(2) + np.log2(floor / 2)
    return values


def from_log2(logs: Floats, scale: str, floor: Floats) -> Floats:
    """The measurements again, on the two scales whose transform is no plain logarithm."""
    return (
        np.exp2(logs) - 1
        if scale == "counts"
        else floor * np.sinh(np.log(2) * logs - np.log(floor / 2))
    )
