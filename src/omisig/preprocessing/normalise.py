"""Take out differences in dilution, loading or sequencing depth between samples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from omisig.core.arrays import Floats, row_medians
from omisig.core.matrix import Matrix
from omisig.estimators.base import SupervisedStep
from omisig.operations import Operation
from omisig.operations.scales import MarkDiluted, Rescale, Rescaling, is_at, plain_logs
from omisig.outcomes import Outcome
from omisig.preprocessing.level import FEWEST_FEATURES, Yardstick
from omisig.settings import Normalisation, one_each

# A ratio of smaller counts is mostly noise. With too few features that reach it, totals are used.
_LEAST_COUNT, _FEWEST_COUNTED = 5, 10
# Counts are thinned to the depth that all but this share of the training samples have.
_SHALLOW = 0.05
_DIFFERS_BELOW = 0.05


class Normaliser(SupervisedStep):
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

    def prepare(self, data: Matrix) -> list[LogBlock]:
        return log_blocks(data)

    def learn_from(self, prepared: list[LogBlock], outcome: Outcome | None) -> Operation:
        return Rescale(self._rescalings(prepared, outcome))

    def _rescalings(
        self, blocks: list[LogBlock], outcome: Outcome | None
    ) -> tuple[Rescaling | None, ...]:
        methods = one_each(Normalisation, self.method, len(blocks), "normalise")
        return tuple(
            one.rescaling(method, outcome) for one, method in zip(blocks, methods, strict=True)
        )


class DilutionCheck(Normaliser):
    """Marks the features that a `Normaliser` would rescale, for a panel that must do without one."""

    def learn_from(self, prepared: list[LogBlock], outcome: Outcome | None) -> Operation:
        return MarkDiluted(tuple(one is not None for one in self._rescalings(prepared, outcome)))


def log_blocks(data: Matrix) -> list[LogBlock]:
    scales = data.scales or ["none"] * len(data.block_columns)
    return list(map(LogBlock, map(data.block, data.block_columns), scales, strict=False))


class LogBlock:
    """One block of a log2 table, with what can be learned of its levels without a label."""

    def __init__(self, data: Matrix, scale: str) -> None:
        self.data, self.scale, self.width = data, scale, data.values.shape[1]
        self.floors = np.ones(self.width) if data.floors is None else data.floors

    def rescaling(self, method: str, outcome: Outcome | None = None) -> Rescaling | None:
        if method == "none" or not self.width:
            return None
        if method == "ratio":
            return self.by_ratios
        if method != "auto":
            return self._by_profile(method)
        assert outcome is not None
        return (self._for_counts if self.scale == "counts" else self._if_levels_differ)(outcome)

    def _if_levels_differ(self, outcome: Outcome) -> Rescaling | None:
        if self.width < FEWEST_FEATURES or len(self.yardstick.columns) < FEWEST_FEATURES / 2:
            return None
        yardstick, sides = self.yardstick, [one.is_upper for one in outcome.questions]
        typical = np.all([yardstick.typical(side) for side in sides], axis=0)
        if outcome.p_value(yardstick.levels(typical)) >= _DIFFERS_BELOW:
            return None
        reference, lowest = np.full(self.width, np.nan), self.data.summary.minimum
        reference[yardstick.columns[typical]] = yardstick.profile[typical]
        # A tie on one side alone may itself have moved with the level.
        at_minimum = self.data.values == lowest
        on_both = [at_minimum[side].any(axis=0) & at_minimum[~side].any(axis=0) for side in sides]
        undetected = np.where(np.any(on_both, axis=0), lowest, np.nan)
        return Rescaling("ratio", self.scale, self.floors, reference, undetected)

    def _for_counts(self, outcome: Outcome) -> Rescaling:
        """Deep samples have less noise and fewer zeros, which no division takes away. Thinning does."""
        if outcome.p_value(self.depths) < _DIFFERS_BELOW:
            return replace(self.by_ratios, depth=float(np.nanquantile(self.depths, _SHALLOW)))
        return self.by_ratios

    @cached_property
    def depths(self) -> Floats:
        logs = self.data.values
        return np.where(np.isnan(logs).all(axis=1), np.nan, self.by_ratios.levels(logs))

    @cached_property
    def by_ratios(self) -> Rescaling:
        if self.scale == "counts" and len(self.yardstick.columns) < _FEWEST_COUNTED:
            return self._by_profile("library")
        reference = np.full(self.width, np.nan)
        reference[self.yardstick.columns] = self.yardstick.profile
        return Rescaling("ratio", self.scale, self.floors, reference, self.undetected)

    @cached_property
    def yardstick(self) -> Yardstick:
        logs, means = self.data.values, self.data.summary.mean
        unfit = is_at(logs, self.undetected)
        if self.scale == "counts":
            unfit |= means < np.log2(_LEAST_COUNT + 1)
        elif self.scale == "signed":  # The fainter half is background.
            unfit |= means < np.median(means)
        return Yardstick(np.where(unfit, np.nan, plain_logs(logs, self.scale, self.floors)))

    @property
    def undetected(self) -> Floats:
        """On two scales there is no such value, since rescaling leaves a zero at zero."""
        keeps_zeros = self.scale in ("counts", "signed")
        return np.full(self.width, np.nan) if keeps_zeros else self.data.tied_minimum

    def _by_profile(self, method: str) -> Rescaling:
        """For quantiles, a feature's reference is the value at its place in the median profile."""
        logs = self.data.values
        profile = np.nan_to_num(row_medians(logs.T))
        if method == "quantile":
            rows = [np.sort(row[row == row]) for row in logs if (row == row).any()]
            grid = np.linspace(0, 1, len(profile))
            curves = [np.interp(grid, np.linspace(0, 1, len(row)), row) for row in rows]
            profile = np.mean(curves, axis=0)[rankdata(profile, method="ordinal").astype(int) - 1]
        elif method == "library" and self.scale == "counts" and not profile.any():
            profile = self.data.summary.mean  # In a sparse table, every median can be zero.
        return Rescaling(method, self.scale, self.floors, profile, self.undetected)
