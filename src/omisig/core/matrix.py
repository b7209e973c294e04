"""The checked values that pass from step to step, without scikit-learn's per-call validation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask, Summary, summarise
from omisig.core.reuse import OnlyFields


@dataclass(frozen=True, eq=False)
class Matrix(OnlyFields):
    values: Floats
    """Samples by features, float64 in C order, NaN where missing. Never changed in place."""
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)
    spread: Floats | None = None
    """The SD that each feature has been divided by, once standardised."""
    blocks: Mask | None = None
    """Blocks by features: which table each feature came from, if there were several."""
    background: Floats | None = None
    """The mean that each raw feature must exceed to be kept; infinite if it failed quality control."""
    scales: tuple[str, ...] = ()
    """Each block's original scale, once brought to log2."""
    floors: Floats | None = None
    """The constant that each feature's way to log2 took."""
    diluted: Mask | None = None
    """The features whose overall level means nothing, but has been left in."""
    eligible: Mask | None = None
    """The features that a panel may use, if not all."""

    def take(self, rows: Integers) -> Matrix:
        covariates = {name: column[rows] for name, column in self.covariates.items()}
        return replace(self, values=self.values[rows], covariates=covariates)

    def select(self, columns: Integers) -> Matrix:
        names = ("values", "spread", "blocks", "background", "floors", "diluted", "eligible")
        known = [name for name in names if getattr(self, name) is not None]
        taken: dict[str, Any] = {name: np.take(getattr(self, name), columns, -1) for name in known}
        return replace(self, **taken)

    @property
    def block_columns(self) -> list[Any]:
        """An index into the features for each block."""
        return [slice(None)] if self.blocks is None else list(map(np.flatnonzero, self.blocks))

    @property
    def block_numbers(self) -> Integers:
        """Each feature's block."""
        if self.blocks is None:
            return np.zeros(self.values.shape[1], int)
        return self.blocks.argmax(axis=0)

    def block(self, columns: Any) -> Matrix:
        return self if self.blocks is None else replace(self.select(columns), blocks=None)

    @property
    def presence(self) -> Mask:
        """Samples by blocks: who has any value in the block."""
        observed = ~np.isnan(self.values)
        return np.column_stack([observed[:, block].any(axis=1) for block in self.block_columns])

    @property
    def expected(self) -> Mask:
        """The cells of the blocks that each sample has."""
        return self.presence[:, self.block_numbers]

    def by_block(self) -> list[tuple[Integers, Matrix]]:
        """For each block, the samples that have it and their values in it."""
        if self.blocks is None:
            return [(np.arange(len(self.values)), self)]
        parts = zip(map(np.flatnonzero, self.presence.T), self.block_columns, strict=True)
        return [(rows, self.block(columns).take(rows)) for rows, columns in parts]

    def with_values(self, values: Floats) -> Matrix:
        """The same samples and features, with other values."""
        return replace(self, values=values)

    def with_features(self, values: Floats) -> Matrix:
        """The same samples, described by other features."""
        return Matrix(values, self.covariates)

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.values)

    @cached_property
    def tied_minimum(self) -> Floats:
        """A minimum that several samples share is a detection floor. NaN for a feature without."""
        lowest = self.summary.minimum
        return np.where((self.values == lowest).sum(axis=0) > 1, lowest, np.nan)

    @property
    def standardised(self) -> Floats:
        return (self.values - self.summary.mean) / self.summary.divisor
