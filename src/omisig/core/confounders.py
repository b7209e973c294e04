"""What a case and a control must be alike in to be compared, as terms for a regression."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Integers, summarise
from omisig.core.exchange import means_by
from omisig.core.reuse import OnlyFields

Columns = Mapping[str, np.ndarray]

# A curve gets a term for every so many samples, shared among the curves, within these limits.
_SAMPLES_PER_TERM, _FEWEST_TERMS, _MOST_TERMS = 20, 2, 5
# A batch of this size may drift in its own direction.
_OWN_SLOPE_FROM = 16


@dataclass(frozen=True)
class Confounders(OnlyFields):
    """Each column holds floats with NaN for a gap, or text with "" for one."""

    groupings: Columns = field(default_factory=dict)
    """Batches, sites and matched sets. Only samples that share all of them are compared."""
    covariates: Columns = field(default_factory=dict)
    """Numbers and categories, which weights balance."""
    orders: Columns = field(default_factory=dict)
    """Positions in the run. They count within each stratum."""

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def names(self) -> list[str]:
        return [*self.groupings, *self.orders, *self.covariates]

    @property
    def n_samples(self) -> int:
        return len({**self.groupings, **self.orders, **self.covariates}[self.names[0]])

    def take(self, rows: Integers) -> Confounders:
        kinds = (self.groupings, self.covariates, self.orders)
        return Confounders(*({name: one[rows] for name, one in kind.items()} for kind in kinds))

    def only(self, name: str) -> Confounders:
        kinds = (self.groupings, self.covariates, self.orders)
        return Confounders(*({name: kind[name]} if name in kind else {} for kind in kinds))

    @property
    def without_covariates(self) -> Confounders:
        return replace(self, covariates={})

    def with_covariates(self, further: Columns) -> Confounders:
        new = {name: column for name, column in further.items() if name not in self.names}
        return replace(self, covariates={**self.covariates, **new})

    @cached_property
    def strata(self) -> Integers:
        """Numbered from 0: each sample's combination of the groupings."""
        strata = np.zeros(self.n_samples, int)
        for column in self.groupings.values():
            codes = np.unique(column, return_inverse=True)[1]
            strata = np.unique(strata * len(codes) + codes, return_inverse=True)[1]
        return strata

    @cached_property
    def terms(self) -> Floats:
        """Samples by standardised terms: a curve for each number, an indicator for each category."""
        n_numbers = len(self.orders) + sum(map(_is_number, self.covariates.values()))
        affordable = self.n_samples // (_SAMPLES_PER_TERM * max(n_numbers, 1))
        n_terms = int(np.clip(affordable, _FEWEST_TERMS, _MOST_TERMS))
        parts: list[Floats] = [np.empty((self.n_samples, 0))]
        for column in self.covariates.values():
            parts.append(curve(column, n_terms) if _is_number(column) else indicators(column))
        for order in self.orders.values():
            parts += _drift_terms(order, self.strata, n_terms)
        terms = np.hstack(parts)
        summary = summarise(terms)
        return ((terms - summary.mean) / summary.divisor)[:, summary.varies]

    def unexplained(self, values: Floats) -> Floats:
        """Samples by columns, less their stratum's mean and their regression on the terms."""
        within = values - means_by(self.strata, values)[self.strata]
        return within - self._axes @ (self._axes.T @ within)

    @property
    def rank(self) -> int:
        """How many numbers `unexplained` fits."""
        return int(self.strata.max()) + 1 + self._axes.shape[1]

    @cached_property
    def _axes(self) -> Floats:
        within = self.terms - means_by(self.strata, self.terms)[self.strata]
        return orthonormal(within.round(10)) if within.size else within


def _is_number(column: np.ndarray) -> bool:
    return column.dtype.kind == "f"


def indicators(column: np.ndarray) -> Floats:
    """One for each category but the first."""
    return 1.0 * (column[:, None] == np.unique(column)[1:])


def curve(numbers: Floats, n_terms: int) -> Floats:
    """An orthonormal basis of the natural cubic splines with knots at quantiles, and of the gaps."""
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    if len(distinct) < 2:
        return 1.0 * known[:, None]
    if len(distinct) <= n_terms + 1:
        knots = distinct
    else:
        knots = np.unique(np.quantile(numbers[known], np.linspace(0.04, 0.96, n_terms + 1)))
    span = distinct[-1] - distinct[0]
    x, knots = (
        (np.where(known, numbers, knots[0]) - distinct[0]) / span,
        (knots - distinct[0]) / span,
    )
    # Differences of these cubics are straight beyond the outer knots.
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    cubics = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return orthonormal(np.column_stack([known, x, cubics[:, :-1] - cubics[:, -1:]]))


def orthonormal(columns: Floats) -> Floats:
    """Centred, orthonormal columns with the same span."""
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    axes, sizes, _ = np.linalg.svd(centred / np.maximum(lengths, 1e-12), full_matrices=False)
    return axes[:, sizes > 1e-7]


def _drift_terms(order: Floats, strata: Integers, n_terms: int) -> list[Floats]:
    sizes = np.bincount(strata)
    if len(sizes) == 1:
        return [curve(order, n_terms)]
    place = np.empty(len(order))
    for rows in np.split(np.argsort(strata, kind="stable"), np.cumsum(sizes)[:-1]):
        place[rows] = (rankdata(order[rows], nan_policy="omit") - 0.5) / len(rows) - 0.5
    is_in_large = strata[:, None] == np.flatnonzero(sizes >= _OWN_SLOPE_FROM)
    return [curve(order, 1), curve(place, n_terms), np.nan_to_num(place)[:, None] * is_in_large]
