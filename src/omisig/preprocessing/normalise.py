"""Take out differences in dilution, loading or sequencing depth between samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Mask, row_medians
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.preprocessing.level import FEWEST_FEATURES, Yardstick, groups_differ
from omisig.preprocessing.scale import from_log2, to_log2
from omisig.settings import Normalisation, one_each

# A ratio of smaller counts is mostly noise. With too few features that reach it, totals are used.
_LEAST_COUNT, _FEWEST_COUNTED = 5, 10
# Counts are thinned to the depth that all but this share of the training samples have.
_SHALLOW = 0.05


@dataclass(frozen=True)
class Rescaling:
    """How one block's samples are brought to one level."""

    method: str
    scale: str
    reference: Floats
    """For each feature, its level in a typical sample; NaN for one that does not show the level."""
    undetected: Floats
    """For each feature, the value that stands for not detected, if any. Moved, it would show the level."""
    depth: float | None = None
    """The level that counts are thinned to."""

    def levels(self, logs: Floats, floors: Floats | None) -> Floats:
        """In log2, above the reference."""
        if self.method == "ratio":
            used = np.flatnonzero(np.isfinite(self.reference))
            floors = None if floors is None else floors[used]
            ratios = _plain_logs(logs[:, used], self.scale, floors) - self.reference[used]
            ratios[_is_at(logs[:, used], self.undetected[used])] = np.nan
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

    def __call__(self, logs: Floats, floors: Floats | None) -> Floats:
        if self.method == "quantile":
            return _by_quantiles(logs, self.reference)
        levels = self.levels(logs, floors)[:, None]
        if self.scale not in ("counts", "signed"):
            return np.where(_is_at(logs, self.undetected), logs, logs - levels)
        assert floors is not None
        measured = from_log2(logs, self.scale, floors)
        if self.depth is not None:
            reached = np.minimum(levels, self.depth)
            measured, levels = _thinned(measured, np.exp2(reached - levels)), reached
        return to_log2(measured / np.exp2(levels), self.scale, floors)


class Normaliser(Step):
    """Bring each sample of a log2 table to a reference that the training samples fix.

    A sample is compared with the reference on the features that it has, so gaps do not shift it.

    Parameters
    ----------
    method
        "pqn": the median ratio to the median profile becomes 1 (probabilistic quotient). "ratio":
        the same, over the well-measured features. "median": the sample's median becomes the
        profile's. "library": its total does. "quantile": its whole distribution does. "auto" needs
        y. It is "ratio" for counts, and for a wide table whose groups differ in level.
    """

    def __init__(self, method: Normalisation | Sequence[Normalisation] = "pqn") -> None:
        self.method = method

    @property
    def uses_labels(self) -> bool:
        return "auto" in np.atleast_1d(self.method)

    def learn(self, data: Matrix, is_case: Mask) -> None:
        methods = one_each(Normalisation, self.method, len(data.block_columns), "normalise")
        self.rescalings_ = [
            _rescaling(block, scale, method, is_case)
            for (block, scale), method in zip(_blocks(data), methods, strict=True)
        ]

    @property
    def methods_(self) -> list[str]:
        return [one.method if one else "none" for one in self.rescalings_]

    def levels(self, data: Matrix) -> Floats:
        """Samples by blocks: what `apply` takes out. NaN for a sample that lacks the block."""
        levels = np.zeros((len(data.values), len(self.rescalings_)))
        for number, (columns, one) in enumerate(
            zip(data.block_columns, self.rescalings_, strict=True)
        ):
            if one:
                block = data.block(columns)
                levels[:, number] = one.levels(block.values, block.floors)
        return np.where(data.presence, levels, np.nan)

    def apply(self, data: Matrix) -> Matrix:
        if not any(self.rescalings_):
            return data

        def rescale() -> Matrix:
            values = np.empty_like(data.values)
            for columns, one in zip(data.block_columns, self.rescalings_, strict=True):
                logs, floors = data.values[:, columns], data.block(columns).floors
                values[:, columns] = one(logs, floors) if one else logs
            return data.with_values(values)

        # Most permutations of the labels come to the same rescaling.
        key = [one and (one.method, one.depth, one.reference.tobytes()) for one in self.rescalings_]
        thinned = any(one and one.depth is not None for one in self.rescalings_)
        return data.remember(f"rescaled {thinned}", rescale, key)


class DilutionCheck(Normaliser):
    """Marks the features that a `Normaliser` would rescale, for a panel that must do without one."""

    def levels(self, data: Matrix) -> Floats:
        return np.zeros((len(data.values), len(self.rescalings_)))

    def apply(self, data: Matrix) -> Matrix:
        diluted = np.array([one is not None for one in self.rescalings_])[data.block_numbers]
        return replace(data, diluted=diluted) if diluted.any() else data


def level_gauges(data: Matrix) -> list[Rescaling | None]:
    """For each block of a log2 table, what measures a sample's overall level in it."""
    return [_rescaling(block, scale, "ratio", np.zeros(0, bool)) for block, scale in _blocks(data)]


def _blocks(data: Matrix) -> list[tuple[Matrix, str]]:
    scales = data.scales or ["none"] * len(data.block_columns)
    if data.blocks is None:
        return [(data, scales[0])]
    blocks = data.remember("whole blocks", lambda: list(map(data.block, data.block_columns)))
    return list(zip(blocks, scales, strict=True))


def _rescaling(block: Matrix, scale: str, method: str, is_case: Mask) -> Rescaling | None:
    if method == "none" or not block.values.shape[1]:
        return None
    if method == "ratio":
        return _by_ratios(block, scale)
    if method != "auto":
        return _by_profile(block, scale, method)
    if scale == "counts":
        return _for_counts(block, is_case)
    if block.values.shape[1] < FEWEST_FEATURES:
        return None
    yardstick = _yardstick(block, scale)
    if len(yardstick.columns) < FEWEST_FEATURES / 2:
        return None
    typical = yardstick.typical(is_case)
    if not groups_differ(yardstick.levels(typical), is_case, block.subjects):
        return None
    reference = np.full(block.values.shape[1], np.nan)
    reference[yardstick.columns[typical]] = yardstick.profile[typical]
    # A tie in one group alone may itself have moved with the level.
    at_minimum = block.values == block.summary.minimum
    in_both = at_minimum[is_case].any(axis=0) & at_minimum[~is_case].any(axis=0)
    return Rescaling("ratio", scale, reference, np.where(in_both, block.summary.minimum, np.nan))


def _for_counts(block: Matrix, is_case: Mask) -> Rescaling:
    """Deep samples have less noise and fewer zeros, which no division takes away. Thinning does."""
    rescaling = _by_ratios(block, "counts")
    depths = block.remember("depths", partial(rescaling.levels, block.values, block.floors))
    depths = np.where(np.isnan(block.values).all(axis=1), np.nan, depths)
    if groups_differ(depths, is_case, block.subjects):
        return replace(rescaling, depth=float(np.nanquantile(depths, _SHALLOW)))
    return rescaling


def _by_ratios(block: Matrix, scale: str) -> Rescaling:
    yardstick = _yardstick(block, scale)
    if scale == "counts" and len(yardstick.columns) < _FEWEST_COUNTED:
        return block.remember("library", partial(_by_profile, block, scale, "library"))
    reference = np.full(block.values.shape[1], np.nan)
    reference[yardstick.columns] = yardstick.profile
    return Rescaling("ratio", scale, reference, _undetected(block, scale))


def _yardstick(block: Matrix, scale: str) -> Yardstick:
    def make() -> Yardstick:
        logs, means = block.values, block.summary.mean
        unfit = _is_at(logs, _undetected(block, scale))
        if scale == "counts":
            unfit |= means < np.log2(_LEAST_COUNT + 1)
        elif scale == "signed":  # The fainter half is background.
            unfit |= means < np.median(means)
        return Yardstick(np.where(unfit, np.nan, _plain_logs(logs, scale, block.floors)))

    return block.remember("yardstick", make)


def _undetected(block: Matrix, scale: str) -> Floats:
    """On the other two scales, rescaling leaves a zero at zero."""
    floor = np.full(block.values.shape[1], np.nan)
    return floor if scale in ("counts", "signed") else block.tied_minimum


def _is_at(logs: Floats, floor: Floats) -> Mask:
    return np.abs(logs - floor) < 1e-9


def _plain_logs(logs: Floats, scale: str, floors: Floats | None) -> Floats:
    """Logs in which a factor is the same shift at every height."""
    if floors is None or scale not in ("counts", "signed"):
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


def _by_profile(block: Matrix, scale: str, method: str) -> Rescaling:
    """For quantiles, a feature's reference is the value at its place in the median profile."""
    logs = block.values
    profile = np.nan_to_num(row_medians(logs.T))
    if method == "quantile":
        rows = [np.sort(row[row == row]) for row in logs if (row == row).any()]
        grid = np.linspace(0, 1, len(profile))
        curves = [np.interp(grid, np.linspace(0, 1, len(row)), row) for row in rows]
        profile = np.mean(curves, axis=0)[rankdata(profile, method="ordinal").astype(int) - 1]
    elif method == "library" and scale == "counts" and not profile.any():
        profile = block.summary.mean  # In a sparse table, every median can be zero.
    return Rescaling(method, scale, profile, _undetected(block, scale))


def _by_quantiles(logs: Floats, reference: Floats) -> Floats:
    normalised = logs.copy()
    for row in normalised:
        if (seen := row == row).any():
            places = np.arange(1, seen.sum() + 1)
            row[seen] = np.interp(rankdata(row[seen]), places, np.sort(reference[seen]))
    return normalised
