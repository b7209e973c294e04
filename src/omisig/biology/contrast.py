"""Each feature's difference between the groups, adjusted for covariates, one row per subject."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from omisig.core.arrays import Floats, Integers, Mask, fill_gaps
from omisig.core.matrix import Matrix
from omisig.core.regression import Design, least_squares
from omisig.core.splits import BOTH, CASE, CONTROL, subject_codes, subject_kinds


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


def plan_contrast(data: Matrix, is_case: Mask) -> Contrast:
    """Paired if at least as many subjects are in both groups as in the smaller group alone.

    The subjects that do not fit the chosen design are left out.
    """
    subjects = subject_codes(data.subjects, len(is_case))
    kinds = subject_kinds(is_case, subjects)
    counts = np.bincount(kinds, minlength=3)
    paired = bool(counts[BOTH] >= max(1, min(counts[CASE], counts[CONTROL])))
    chosen: Integers = np.flatnonzero((kinds == BOTH) == paired)
    signs = np.where(is_case | (not paired), 1.0, -1.0)
    combine = sparse.csr_array((signs, (subjects, np.arange(len(subjects)))))[chosen]
    target = np.ones(len(chosen)) if paired else (kinds[chosen] == CASE).astype(float)
    nuisance = np.ones((len(chosen), 0 if paired else 1))
    if data.covariates:
        design = Design(data.covariates)(data.covariates)
        nuisance = np.hstack([nuisance, Contrast(combine, target, nuisance, paired).rows(design)])
    return Contrast(combine, target, nuisance, paired)


def effects(contrast: Contrast, values: Floats) -> pd.DataFrame:
    """Student's t on the group term, and Hedges' g with its interval. NaN where not estimable."""
    rows = contrast.rows(values)
    terms = np.column_stack([contrast.nuisance, contrast.target])
    fit = least_squares(terms, rows)
    squares = np.nansum((rows - terms @ fit.coefficients) ** 2, axis=0)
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
        np.sqrt(fit.last_variance), effect / np.sqrt(2 * freedom)
    )
    p = 2 * stats.t.sf(np.abs(t), freedom)
    return pd.DataFrame(
        {
            "effect_size": effect,
            "effect_low": effect - margin,
            "effect_high": effect + margin,
            "difference": difference,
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
