"""Each feature's link to the outcome, allowing for the confounders, one row per subject."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, sparse, stats
from scipy.special import stdtr, stdtrit

from omisig.core.arrays import Floats, Integers, Mask, fill_gaps
from omisig.core.exchange import means_by, varies_within
from omisig.core.regression import least_squares
from omisig.core.splits import BOTH, CASE, CONTROL
from omisig.outcomes import Outcome, Survival, TwoGroups

# Fewer features say too little about how much their spreads have in common.
_FEWEST_TO_POOL = 20


@dataclass(frozen=True)
class Contrast:
    """Independent rows for a regression of features on `nuisance` and `target`.

    A row is a subject's mean. In a paired design it is the subject's case mean less their control
    mean, and the target is constant.
    """

    combine: sparse.csr_array
    """Rows by samples."""
    target: Floats
    nuisance: Floats
    paired: bool

    def rows(self, values: Floats) -> Floats:
        """Means over a subject's observed cells."""
        observed = ~np.isnan(values)
        filled = fill_gaps(values)

        def mean(weights: sparse.csr_array) -> Floats:
            with np.errstate(invalid="ignore"):
                return (weights @ filled) / (weights @ observed)

        if self.paired:
            return mean(self.combine.maximum(0)) - mean((-self.combine).maximum(0))
        return mean(self.combine)

    def residuals(self, rows: Floats) -> Floats:
        """What the covariates leave unexplained, with 0 in the gaps."""
        if self.nuisance.shape[1]:
            rows = rows - self.nuisance @ least_squares(self.nuisance, rows).coefficients
        return np.nan_to_num(rows)

    @cached_property
    def direction(self) -> Floats:
        """The target less its confounders' part, of length 1, or 0 if nothing is left."""
        left = self.residuals(self.target[:, None])[:, 0]
        length = np.linalg.norm(left)
        return left / length if length > 1e-4 else np.zeros(len(left))

    @cached_property
    def row_freedom(self) -> Floats:
        """One less each row's leverage."""
        basis = linalg.orth(np.column_stack([self.nuisance, self.target]), rcond=1e-8)
        return np.maximum(1 - (basis**2).sum(axis=1), 1e-8)

    def unequal_spread(self, errors: Floats) -> tuple[Floats, Floats]:
        """For each feature, the true variance of its difference over Student's; and that factor's doubt.

        The factor is that of a sandwich estimate (HC2), which for two plain groups is Welch's. It is
        noisy, so it is pulled towards the mean of all features as far as they agree. The doubt adds
        to the reciprocal of the degrees of freedom. `errors` has NaN in the gaps.
        """
        observed, squares = np.isfinite(errors), fill_gaps(errors) ** 2
        influence, freedom = self.direction**2, self.row_freedom
        pooled = squares.sum(axis=0) / (freedom @ observed).clip(1e-8)
        usable = (pooled > 1e-24) & (influence @ observed > 0)
        factors = np.ones(len(pooled))
        if not usable.any():
            return factors, np.zeros(len(pooled))
        relative, observed = squares[:, usable] / pooled[usable], observed[:, usable]
        own = (influence / freedom) @ relative / (influence @ observed)
        row_variance = relative.sum(axis=1) / (observed.sum(axis=1) * freedom).clip(1e-8)
        in_sandwich, in_pool = (one * row_variance for one in (influence, freedom))
        gaps = in_sandwich / in_sandwich.sum() - in_pool / in_pool.sum()
        doubt = float(gaps @ gaps)
        by_chance = 2 * doubt * own.mean() ** 2
        trust = 1.0 if len(own) < _FEWEST_TO_POOL else max(1 - by_chance / (own.var() + 1e-12), 0)
        factors[usable] = own.mean() + trust * (own - own.mean())
        return factors, np.full(len(pooled), trust * doubt)

    def correlations(self, unit_residuals: Floats) -> Floats:
        """Each column's with the group, unsigned, and lowered as far as unequal spreads flatter it."""
        plain = (self.direction @ unit_residuals).clip(-1 + 1e-12, 1 - 1e-12)
        spread = self.unequal_spread(unit_residuals - np.outer(self.direction, plain))
        freedom = max(float(self.row_freedom.sum()), 1.0)
        p = _p_values(plain * np.sqrt(freedom / (1 - plain**2)), freedom, *spread)
        t = stdtrit(freedom, np.maximum(p, 1e-100) / 2)
        return np.minimum(np.abs(t) / np.sqrt(freedom + t**2), np.abs(plain))


def _p_values(t: Floats, freedom: Floats | float, factors: Floats, doubt: Floats) -> Floats:
    """Student's, or the one that allows for unequal spreads if that is larger."""
    allowing = stdtr(1 / (1 / freedom + doubt), -np.abs(t) / np.sqrt(factors.clip(1e-12)))
    return 2 * np.maximum(stdtr(freedom, -np.abs(t)), allowing)


class _Design(NamedTuple):
    paired: bool
    chosen: Integers
    """The subjects that give a row."""
    shares: Floats
    """Of each sample in its subject's row."""
    target: Floats
    """By subject."""


def _of_groups(groups: TwoGroups) -> _Design:
    """Paired if at least as many subjects are in both groups as in the smaller group alone."""
    kinds = groups.subject_kinds
    counts = np.bincount(kinds, minlength=3)
    paired = bool(counts[BOTH] >= max(1, min(counts[CASE], counts[CONTROL])))
    signs = np.where(groups.is_case | (not paired), 1.0, -1.0)
    return _Design(paired, np.flatnonzero((kinds == BOTH) == paired), signs, 1.0 * (kinds == CASE))


def _of_numbers(outcome: Outcome) -> _Design:
    """Paired, of the higher visits against the lower, if the outcome varies most within subjects."""
    # Excess events have a mean of zero however censoring goes, which the target has not.
    is_time = isinstance(outcome, Survival)
    numbers = outcome.excess_events if isinstance(outcome, Survival) else outcome.values
    means = means_by(outcome.codes, numbers)
    within = numbers - means[outcome.codes]
    if not is_time and within.var() > numbers.var() / 2:
        return _Design(True, np.flatnonzero(varies_within(outcome.codes, numbers)), within, means)
    standardised = (means - means.mean()) / (means.std() or 1)
    return _Design(False, np.arange(len(means)), np.ones(len(numbers)), standardised)


def plan_contrast(outcome: Outcome) -> Contrast:
    """For an outcome of one question. The subjects that do not fit the chosen design are left out."""
    subjects = outcome.codes
    design = _of_groups(outcome) if isinstance(outcome, TwoGroups) else _of_numbers(outcome)
    paired, chosen, shares, target = design
    combine = sparse.csr_array((shares, (subjects, np.arange(len(subjects)))))[chosen]
    target = np.ones(len(chosen)) if paired else target[chosen]
    nuisance = np.ones((len(chosen), 0 if paired else 1))
    if outcome.confounders:
        bare, strata = Contrast(combine, target, nuisance, paired), outcome.confounders.strata
        # A stratum that lies within one row, as a matched set does, cancels there.
        spanning = np.unique(strata[~_within_one(strata, subjects)] if paired else strata)
        terms = np.hstack([1.0 * (strata[:, None] == spanning), outcome.confounders.terms])
        columns = np.hstack([nuisance, bare.rows(terms)]).round(12)
        if columns.any():
            nuisance = linalg.orth(columns, rcond=1e-8) * np.sqrt(len(chosen))
    return Contrast(combine, target, nuisance, paired)


def have_same_rows(one: Contrast, other: Contrast) -> bool:
    return one.combine.shape == other.combine.shape and not (one.combine != other.combine).nnz


def _within_one(strata: Integers, subjects: Integers) -> Mask:
    """For each sample, whether all of its subject's samples share its stratum."""
    pairs = np.unique(np.column_stack([subjects, strata]), axis=0)
    return np.bincount(pairs[:, 0])[subjects] == 1


def effects(contrast: Contrast, values: Floats) -> pd.DataFrame:
    """The test of the group term, and Hedges' g with its interval. NaN where not estimable."""
    rows = contrast.rows(values)
    terms = np.column_stack([contrast.nuisance, contrast.target])
    fit = least_squares(terms, rows)
    errors = rows - terms @ fit.coefficients
    squares, (factors, doubt) = np.nansum(errors**2, axis=0), contrast.unequal_spread(errors)
    # The variance is huge where a group has no observed cell, or the covariates determine the group.
    estimable = (
        (fit.freedom >= 2) & (fit.last_variance < 1e4) & (np.nanvar(np.nan_to_num(rows), 0) > 0)
    )
    freedom = np.where(estimable, fit.freedom, np.nan)
    difference = np.where(estimable, fit.coefficients[-1], np.nan)
    standardised = difference / np.sqrt(np.maximum(squares, 1e-300) / freedom)
    t = standardised / np.sqrt(fit.last_variance)
    effect = standardised * (1 - 3 / (4 * freedom - 1))
    margin = stats.norm.ppf(0.975) * np.hypot(
        np.sqrt(fit.last_variance * factors.clip(1)), effect / np.sqrt(2 * freedom)
    )
    p = _p_values(t, freedom, factors, doubt)
    return pd.DataFrame(
        {
            "effect_size": effect,
            "effect_low": effect - margin,
            "effect_high": effect + margin,
            "difference": difference,
            "error": np.sqrt(squares / freedom * fit.last_variance * factors.clip(1)),
            "t": t,
            "p_value": p,
            "q_value": q_values(p),
        }
    )


def q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's, over the p-values that are not NaN."""
    q, tested = np.full(len(p), np.nan), ~np.isnan(p)
    if tested.any():
        q[tested] = stats.false_discovery_control(p[tested])
    return q
