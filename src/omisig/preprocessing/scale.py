"""Recognise the scale of a table and bring it to log2."""

from collections.abc import Sequence

import numpy as np

from omisig.core.arrays import Floats, fill_gaps
from omisig.core.jit import kernel
from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.operations.scales import Log2
from omisig.settings import Scale, one_each

# No logarithm of a measurement is this large, in any base in use.
LARGEST_LOG = 60
# Below this share, negative values are stray blank subtractions and not part of the scale.
_STRAY_NEGATIVES = 0.01
_LEANING, _SPARSE = 0.3, 0.1
# A rounded log gives back a count up to this.
_LARGEST_EXACT = 100
# Estimated counts, as salmon's, are fractions wherever reads fit several transcripts.
_MOST_FRACTIONAL = 0.8
EVIDENCE = {
    "raw": "the values are large, or lean to the right, so their logs are taken",
    "counts": "the small values are whole numbers, so they are logged as counts",
    "signed": "the values are large but some are negative, so a generalised log is taken",
    "none": "the values look logged or standardised already, so they are used as they are",
}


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
        values = data.values[:, abundant]
        if steadiness > 1 / 0.15 or _skew(values) < _LEANING or (zero and _are_sparse_logs(values)):
            return "none"
    if (
        not negative
        and fractional < _MOST_FRACTIONAL * (1 - zero)
        and _has_small_counts(data.values)
    ):
        return "counts"
    return "raw"


def _skew(values: Floats) -> float:
    """Of the median feature."""
    standardised = fill_gaps(Matrix(values).standardised)
    cubes = (standardised * standardised * standardised).sum(axis=0)
    return _middle(cubes / np.isfinite(values).sum(axis=0).clip(1))


def _are_sparse_logs(values: Floats) -> bool:
    """In log(x + 1), it is the zeros and the smallest counts that lean to the right."""
    detected = values[values > 0]
    if not (detected % 1).any() or detected.max() > LARGEST_LOG:
        return False
    for base in (2, np.e, 10):
        counts = np.power(base, detected)
        counts = counts[counts < _LARGEST_EXACT]
        if (
            2 * len(counts) > len(detected)
            and np.mean(np.abs(counts - counts.round()) < 0.05) > 0.95
        ):
            return True
    is_sparse = (values == 0).mean() > _SPARSE
    return bool(is_sparse and _skew(np.where(values > 0, values, np.nan)) < _LEANING)


def _has_small_counts(values: Floats) -> bool:
    """A stray 1 among peak areas is not enough, nor are concentrations that round to whole numbers."""
    small = values[(values > 0) & (values <= 3)]
    return bool(np.isin((1, 2, 3), small).all() and (small % 1 == 0).mean() > 1 / 3)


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
