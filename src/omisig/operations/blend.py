"""The consensus: several scorers for each block, and their blend."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from omisig.core.arrays import Floats, Integers, Mask, fill_gaps
from omisig.operations.base import Scorer, stored


class Viewed(NamedTuple):
    """Four complete, standardised versions of a table."""

    typical: Floats
    """With gaps at the mean."""
    low: Floats
    """With gaps below the minimum, as if not detected."""
    squared: Floats
    """The squares of `typical`."""
    levelled: Floats
    """`low`, less each sample's median, which takes out dilution and loading."""


@stored("views")
class Views:
    mean: Floats
    sd: Floats
    limit: float
    """Standardised values are clipped to this size."""
    below: Floats
    emphasis: Floats
    """Of each feature in a sample's median."""
    levels: bool
    """Whether that median is taken out."""
    centres: Floats
    """Views by features, in the order of `Viewed`."""
    spreads: Floats

    def __call__(self, values: Floats) -> Viewed:
        clipped = ((values - self.mean) / self.sd).clip(-self.limit, self.limit)
        return make_views(clipped, self.below, self.emphasis, self.levels, self._scaled)

    def _scaled(self, number: int, view: Floats) -> Floats:
        view -= self.centres[number]
        view /= self.spreads[number]
        return view


def make_views(
    clipped: Floats,
    below: Floats,
    emphasis: Floats,
    levels: bool,
    scaled: Callable[[int, Floats], Floats],
) -> Viewed:
    """`scaled` standardises a view in place, given its number."""
    typical, low = scaled(0, fill_gaps(clipped)), scaled(1, fill_gaps(clipped, below))
    levelled = low * emphasis
    if levels:
        levelled -= np.median(levelled, axis=1, keepdims=True)
    return Viewed(typical, low, scaled(2, typical**2), scaled(3, levelled))


@stored("committee")
class Committee:
    columns: Integers | None
    """The block's features, or None if there is one block."""
    views: Views
    scorers: tuple[Scorer, ...]
    inputs: tuple[str, ...]
    """The view that each scorer takes."""

    def __call__(self, values: Floats) -> Floats:
        """Samples by scorers, NaN for a sample that lacks the block."""
        scores = np.full((len(values), len(self.scorers)), np.nan)
        has_block: Any = np.ones(len(values), bool)
        if self.columns is not None:
            values = np.take(values, self.columns, axis=1)
            has_block = ~np.isnan(values).all(axis=1)
            values = values[has_block]
        if len(values):
            viewed, pairs = self.views(values), zip(self.scorers, self.inputs, strict=True)
            scores[has_block] = np.column_stack([one(getattr(viewed, name)) for one, name in pairs])
        return scores


@stored("blend")
class Blend:
    """Non-negative least squares of the labels on scores, shrunk towards equal weights.

    It holds the moments and not the weights, since a sample may have any subset of the scores.
    """

    centre: Floats
    sd: Floats
    correlation: Floats
    association: Floats
    """Of each standardised score with the labels."""
    pull: Floats
    """Towards equal weights."""
    least_total: float
    """Of the equal weights."""
    tiny: float
    """The least mean correlation, and the least share of an equal weight that a score gets."""
    most_explained: float

    def weights(self, available: Mask) -> Floats:
        """For the standardised scores that are available, scaled in proportion to log odds."""
        association, pull = self.association[available], self.pull[available]
        # Moments over different samples need not fit together.
        variances, axes = np.linalg.eigh(self.correlation[np.ix_(available, available)])
        correlation = (axes * variances.clip(0)) @ axes.T
        total = max(association.mean() / max(correlation.mean(), self.tiny), self.least_total)
        equal, lower = total / len(association), np.linalg.cholesky(correlation + np.diag(pull))
        weights = nnls(lower.T, np.linalg.solve(lower, association + pull * equal))[0]
        weights += self.tiny * equal
        return weights / (1 - np.clip(weights @ association, 0, self.most_explained))

    def __call__(self, scores: Floats) -> Floats:
        standardised, blended = (scores - self.centre) / self.sd, np.zeros(len(scores))
        has = ~np.isnan(scores)
        for available in has[:1] if has.all() else np.unique(has[has.any(axis=1)], axis=0):
            rows = (has == available).all(axis=1)
            blended[rows] = standardised[np.ix_(rows, available)] @ self.weights(available)
        return blended


@stored("consensus")
class Consensus(Scorer):
    committees: tuple[Committee | None, ...]
    """For each block. None for one that could not be used."""
    blend: Blend

    @property
    def _each(self) -> int:
        return len(self.blend.centre) // len(self.committees)

    def member_scores(self, values: Floats) -> Floats:
        """Samples by blocks by scorers, NaN where a sample lacks the block."""
        scores = np.full((len(values), len(self.committees), self._each), np.nan)
        for block, committee in enumerate(self.committees):
            if committee:
                scores[:, block] = committee(values)
        return scores

    def __call__(self, values: Floats) -> Floats:
        return self.blend(self.member_scores(values).reshape(len(values), -1))

    @property
    def shares(self) -> Floats:
        """Blocks by scorers: each one's share of the weight, for a sample with every block."""
        available = np.repeat([one is not None for one in self.committees], self._each)
        weights = np.zeros(len(available))
        if available.any():
            weights[available] = self.blend.weights(available)
        return (weights / (weights.sum() or 1)).reshape(-1, self._each)
