"""Choosing features, taking logs, and bringing samples and features to one scale."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Integers, Mask, row_medians
from omisig.core.matrix import Matrix
from omisig.operations.base import UNCHANGED, Operation, stored


@stored("select")
class Select(Operation):
    columns: Integers

    def __call__(self, data: Matrix) -> Matrix:
        return data if len(self.columns) == data.values.shape[1] else data.select(self.columns)


@stored("log2")
class Log2(Operation):
    scales: tuple[str, ...]
    """For each block."""
    floors: Floats
    """For a raw feature, the value that stands for not detected; for a signed one, c."""

    def __call__(self, data: Matrix) -> Matrix:
        if data.blocks is None:
            logs = to_log2(data.values, self.scales[0], self.floors)
        else:
            logs = np.empty_like(data.values)
            for scale, columns in zip(self.scales, data.block_columns, strict=True):
                logs[:, columns] = to_log2(data.values[:, columns], scale, self.floors[columns])
        return replace(data, values=logs, scales=self.scales, floors=self.floors)


@stored("standardise")
class Standardise(Operation):
    mean: Floats
    sd: Floats

    def __call__(self, data: Matrix) -> Matrix:
        values = data.values - self.mean
        values /= self.sd
        return replace(data, values=values, spread=self.sd)


@stored("rescaling")
class Rescaling:
    """How one block's samples are brought to one level."""

    method: str
    scale: str
    floors: Floats
    reference: Floats
    """For each feature, its level in a typical sample; NaN for one that does not show the level."""
    undetected: Floats
    """For each feature, the value that stands for not detected, if any. Moved, it would show the level."""
    depth: float | None = None
    """The level that counts are thinned to."""

    def levels(self, logs: Floats) -> Floats:
        """In log2, above the reference."""
        if self.method == "ratio":
            used = np.flatnonzero(np.isfinite(self.reference))
            ratios = plain_logs(logs[:, used], self.scale, self.floors[used]) - self.reference[used]
            ratios[is_at(logs[:, used], self.undetected[used])] = np.nan
            return np.nan_to_num(row_medians(ratios)) if len(used) else np.zeros(len(logs))
        expected = np.where(np.isnan(logs), np.nan, self.reference)
        if self.method == "library":
            added = self.scale == "counts"
            totals = (
                np.nansum(np.exp2(one) - added, axis=1).clip(1e-12) for one in (logs, expected)
            )
            return np.log2(np.divide(*totals))
        if self.method == "pqn":
            return row_medians(logs - expected)
        return row_medians(logs) - row_medians(expected)

    def __call__(self, logs: Floats) -> Floats:
        if self.method == "quantile":
            return _by_quantiles(logs, self.reference)
        levels = self.levels(logs)[:, None]
        if self.scale not in ("counts", "signed"):
            return np.where(is_at(logs, self.undetected), logs, logs - levels)
        measured = from_log2(logs, self.scale, self.floors)
        if self.depth is not None:
            reached = np.minimum(levels, self.depth)
            measured, levels = _thinned(measured, np.exp2(reached - levels)), reached
        return to_log2(measured / np.exp2(levels), self.scale, self.floors)


@stored("rescale")
class Rescale(Operation):
    blocks: tuple[Rescaling | None, ...]

    def __call__(self, data: Matrix) -> Matrix:
        if not any(self.blocks):
            return data
        values = np.empty_like(data.values)
        for columns, one in zip(data.block_columns, self.blocks, strict=True):
            values[:, columns] = one(data.values[:, columns]) if one else data.values[:, columns]
        return data.with_values(values)

    def levels(self, data: Matrix) -> Floats:
        """Samples by blocks: what it takes out. NaN for a sample that lacks the block."""
        levels = np.zeros((len(data.values), len(self.blocks)))
        for number, (columns, one) in enumerate(zip(data.block_columns, self.blocks, strict=True)):
            if one:
                levels[:, number] = one.levels(data.block(columns).values)
        return np.where(data.presence, levels, np.nan)

    @property
    def methods(self) -> list[str]:
        return [one.method if one else "none" for one in self.blocks]

    @property
    def signature(self) -> Hashable:
        return tuple(
            one and (one.method, one.depth, one.reference.tobytes()) for one in self.blocks
        )


@dataclass(frozen=True)
class MarkDiluted(Operation):
    """Tells a panel's training which blocks a `Rescale` would have changed."""

    blocks: tuple[bool, ...]

    def __call__(self, data: Matrix) -> Matrix:
        diluted = np.array(self.blocks)[data.block_numbers]
        return replace(data, diluted=diluted) if diluted.any() else data

    def for_storing(self) -> Operation:
        return UNCHANGED

    @property
    def signature(self) -> Hashable:
        return self.blocks


def to_log2(values: Floats, scale: str, floor: Floats) -> Floats:
    if scale == "raw":
        return np.log2(np.where(values <= 0, floor, values))
    if scale == "counts":
        return np.log2(np.maximum(values, 0) + 1)
    if scale == "signed":
        return np.arcsinh(values / floor) / np.log(2) + np.log2(floor / 2)
    return values


def from_log2(logs: Floats, scale: str, floor: Floats) -> Floats:
    if scale == "signed":
        return floor * np.sinh(np.log(2) * logs - np.log(floor / 2))
    return logs if scale == "none" else np.exp2(logs) - (scale == "counts")


def is_at(logs: Floats, floor: Floats) -> Mask:
    return np.abs(logs - floor) < 1e-9


def plain_logs(logs: Floats, scale: str, floors: Floats) -> Floats:
    """Logs in which a factor is the same shift at every height."""
    if scale not in ("counts", "signed"):
        return logs
    return np.log2(np.maximum(from_log2(logs, scale, floors), floors / 2))


def _thinned(counts: Floats, kept: Floats) -> Floats:
    """Each read is kept by chance. NumPy keeps this generator's stream the same in every version."""
    thinned = counts.copy()
    for row, share in zip(thinned, kept[:, 0], strict=True):
        seen = row > 0
        whole = np.rint(row[seen]).astype(np.int64)
        row[seen] = np.random.RandomState(whole.sum() % 2**32).binomial(whole, share)
    return thinned


def _by_quantiles(logs: Floats, reference: Floats) -> Floats:
    normalised = logs.copy()
    for row in normalised:
        if (seen := row == row).any():
            places = np.arange(1, seen.sum() + 1)
            row[seen] = np.interp(rankdata(row[seen]), places, np.sort(reference[seen]))
    return normalised
