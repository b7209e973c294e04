"""The checked data that pass from step to step, without scikit-learn's per-call validation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask, Summary, summarise
from omisig.core.balance import Balance, balance
from omisig.core.confounders import Confounders
from omisig.core.splits import case_share

T = TypeVar("T")
# So that every inner fold has something of both groups to learn from.
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class Matrix:
    values: Floats
    """Samples by features, float64 in C order, NaN where missing. Never changed in place."""
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)
    subjects: Integers | None = None
    """Which samples are not independent: those of one person, or of one family or matched set."""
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
    people: Integers | None = None
    """Whose sample it is, where `subjects` joins several people."""
    confounders: Confounders = field(default_factory=Confounders)
    _memo: dict[str, tuple[object, Any]] = field(default_factory=dict, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """What has been remembered is neither sent to workers nor hashed."""
        return {**vars(self), "_memo": {}}

    def take(self, rows: Integers) -> "Matrix":
        return replace(
            self,
            values=self.values[rows],
            covariates={name: column[rows] for name, column in self.covariates.items()},
            subjects=None if self.subjects is None else self.subjects[rows],
            people=None if self.people is None else self.people[rows],
            confounders=self.confounders.take(rows),
        )

    def select(self, columns: Integers) -> "Matrix":
        names = ("values", "spread", "blocks", "background", "floors", "diluted")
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
        return (
            np.zeros(self.values.shape[1], int)
            if self.blocks is None
            else self.blocks.argmax(axis=0)
        )

    def block(self, columns: Any) -> "Matrix":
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

    def by_block(self) -> list[tuple[Integers, "Matrix"]]:
        """For each block, the samples that have it and their values in it."""
        if self.blocks is None:
            return [(np.arange(len(self.values)), self)]

        def split() -> list[tuple[Integers, Matrix]]:
            parts = zip(map(np.flatnonzero, self.presence.T), self.block_columns, strict=True)
            return [(rows, self.block(columns).take(rows)) for rows, columns in parts]

        return self.remember("blocks", split)

    def with_values(self, values: Floats) -> "Matrix":
        """The same samples and features, with other values."""
        return replace(self, values=values)

    def with_features(self, values: Floats) -> "Matrix":
        """The same samples, described by other features."""
        return Matrix(
            values, self.covariates, self.subjects, people=self.people, confounders=self.confounders
        )

    def prevalence(self, is_case: Mask) -> float:
        return case_share(is_case, self.subjects if self.people is None else self.people)

    def balance(self, is_case: Mask) -> Balance:
        """Of the samples, however many a subject gave."""
        fit = partial(balance, self.confounders, is_case, None)
        return self.remember("balance", fit, key=is_case.tobytes())

    def training_weights(self, is_case: Mask) -> Floats:
        """Under these, the confounders say nothing of the group, so a model gains nothing by them."""
        if not self.confounders:
            return np.ones(len(is_case))
        return self.balance(is_case).weights + _LEAST_WEIGHT

    def remember(self, slot: str, compute: Callable[[], T], key: object = None) -> T:
        """Share work between the grid cells and permutations that use this matrix.

        A slot keeps only its latest result, so memory does not grow with their number.
        """
        entry = self._memo.get(slot)
        if entry is None or entry[0] != key:
            entry = self._memo[slot] = (key, compute())
        return entry[1]

    def forget(self) -> None:
        self._memo.clear()

    @property
    def summary(self) -> Summary:
        return self.remember("summary", lambda: summarise(self.values))

    @property
    def tied_minimum(self) -> Floats:
        """A minimum that several samples share is a detection floor. NaN for a feature without."""

        def find() -> Floats:
            lowest = self.summary.minimum
            return np.where((self.values == lowest).sum(axis=0) > 1, lowest, np.nan)

        return self.remember("tied minimum", find)

    @property
    def standardised(self) -> Floats:
        return (self.values - self.summary.mean) / self.summary.divisor
