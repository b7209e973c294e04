"""Weights under which cases and controls are alike in the confounders.

These are overlap weights (Li, Morgan and Zaslavsky, 2018): a sample weighs as much as its chance,
given the confounders, of being in the other group. Those who have no counterpart weigh nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.confounders import Confounders
from omisig.core.splits import subject_weights

# It keeps the fit finite. The imbalance that it leaves is a few thousandths of an SD.
_RIDGE = 0.05
_MOST_STEPS, _LONGEST_STEP, _SETTLED = 60, 5.0, 1e-6
# The log odds in a stratum that holds one group.
_CERTAIN = 30.0


@dataclass(frozen=True)
class Balance:
    leanings: Floats
    """What the confounders alone say of each sample: with two groups, its log odds of being a case."""
    weights: Floats
    """A subject counts once, and each group keeps its total."""
    pair_weights: Floats
    """A case and a control of one stratum count as the product of theirs."""
    overlap: float
    """How many subjects, in each of two equal and alike groups, would hold as much information."""


def balance(confounders: Confounders, is_case: Mask, subjects: Integers | None) -> Balance:
    once = subject_weights(is_case, subjects)
    cases, controls = float(once[is_case].sum()), float(once[~is_case].sum())
    if not confounders:
        return Balance(np.zeros(len(once)), once, once, 2 * cases * controls / (cases + controls))
    strata = confounders.strata
    share = np.bincount(strata, once * is_case) / np.bincount(strata, once)
    log_odds = logit(share).clip(-_CERTAIN, _CERTAIN)[strata]
    mixed = np.isin(strata, np.intersect1d(strata[is_case], strata[~is_case]))
    if not mixed.any():
        return Balance(log_odds, once, np.zeros(len(once)), 0.0)
    if confounders.terms.size:
        rows = (confounders.terms[mixed], strata[mixed], is_case[mixed], once[mixed])
        log_odds[mixed] = _fit_log_odds(*rows, log_odds[mixed])
    weights = once * mixed * expit(np.where(is_case, -log_odds, log_odds))
    overlap = weights.sum()
    # A stratum's pairs then count in proportion to its size, not to the square of it.
    pair_weights = weights / np.sqrt(np.maximum(np.bincount(strata, weights), 1e-300))[strata]
    weights *= np.where(is_case, cases / weights[is_case].sum(), controls / weights[~is_case].sum())
    return Balance(log_odds, weights, pair_weights, float(overlap))


def _fit_log_odds(
    terms: Floats, strata: Integers, is_case: Mask, weights: Floats, log_odds: Floats
) -> Floats:
    """Logistic regression by Newton's method, from the strata's own log odds.

    Centring the terms in each stratum stands in for its intercept, so matched sets cost no time.
    """
    strata = np.unique(strata, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(strata)), (strata, np.arange(len(strata)))))
    slopes, ridge = np.zeros(terms.shape[1]), _RIDGE * np.eye(terms.shape[1])
    for _ in range(_MOST_STEPS):
        chance = expit(log_odds)
        errors = weights * (is_case - chance)
        curvature = weights * np.maximum(chance * (1 - chance), 1e-12)
        totals = np.bincount(strata, curvature)
        centred = terms - (members @ (curvature[:, None] * terms) / totals[:, None])[strata]
        hessian = (centred.T * curvature) @ centred + ridge
        step = np.linalg.solve(hessian, errors @ centred - _RIDGE * slopes)
        change = centred @ step + (np.bincount(strata, errors) / totals)[strata]
        longest = np.abs(change).max()
        damping = _LONGEST_STEP / max(longest, _LONGEST_STEP)
        slopes, log_odds = slopes + damping * step, log_odds + damping * change
        if longest < _SETTLED:
            break
    return log_odds


def effective_size(weights: Floats) -> float:
    """Kish's: how many equal weights would give a mean as steady."""
    return float(weights.sum() ** 2 / np.maximum(weights @ weights, 1e-300))


def effective_subjects(weights: Floats) -> float:
    """Repeated samples lower the sum, and balancing lowers the effective size."""
    return min(float(weights.sum()), effective_size(weights) + 1e-9)
