"""The checked data that pass from step to step, without scikit-learn's per-call validation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask, Summary, summarise

T = TypeVar("T")


@dataclass(frozen=True)
class Matrix:
    values: Floats
    """Samples by features, float64 in C order, NaN where missing. Never changed in place."""
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)
    subjects: Integers | None = None
    spread: Floats | None = None
    """The SD that each feature has been divided by, once standardised."""
    blocks: Mask | None = None
    """Blocks by features: which table each feature came from, if there were several."""
    _memo: dict[str, tuple[object, Any]] = field(default_factory=dict, init=False, repr=False)

    def take(self, rows: Integers) -> "Matrix":
        return replace(
            self,
            values=self.values[rows],
            covariates={name: column[rows] for name, column in self.covariates.items()},
            subjects=None if self.subjects is None else self.subjects[rows],
        )

    def select(self, columns: Integers) -> "Matrix":
        spread = None if self.spread is None else self.spread[columns]
        blocks = None if self.blocks is None else self.blocks[:, columns]
        return replace(self, values=np.take(self.values, columns, 1), spread=spread, blocks=blocks)

    @property
    def presence(self) -> Mask:
        """Samples by blocks: who has any value in the block."""
        observed = ~np.isnan(self.values)
        blocks: Any = [slice(None)] if self.blocks is None else self.blocks
        return np.column_stack([observed[:, block].any(axis=1) for block in blocks])

    def by_block(self) -> list[tuple[Integers, "Matrix"]]:
        """For each block, the samples that have it and their values in it."""
        if self.blocks is None:
            return [(np.arange(len(self.values)), self)]

        def split(blocks: Mask) -> list[tuple[Integers, Matrix]]:
            parts = [replace(self.select(np.flatnonzero(block)), blocks=None) for block in blocks]
            rows = map(np.flatnonzero, self.presence.T)
            return [(some, part.take(some)) for some, part in zip(rows, parts, strict=True)]

        return self.remember("blocks", partial(split, self.blocks))

    def with_values(self, values: Floats) -> "Matrix":
        """The same samples and features, with other values."""
        return replace(self, values=values)

    def with_features(self, values: Floats) -> "Matrix":
        """The same samples, described by other features."""
        return replace(self, values=values, spread=None, blocks=None)

    def remember(self, slot: str, compute: Callable[[], T], key: object = None) -> T:
        """Share work between the grid cells and permutations that use this matrix.

        A slot keeps only its latest result, so memory does not grow with their number.
        """
        entry = self._memo.get(slot)
        if entry is None or entry[0] != key:
            entry = self._memo[slot] = (key, compute())
        return entry[1]

    @property
    def summary(self) -> Summary:
        return self.remember("summary", lambda: summarise(self.values))

    @property
    def standardised(self) -> Floats:
        return (self.values - self.summary.mean) / self.summary.divisor
