"""95% intervals for an AUC.

Each holds every true AUC that a two-sided test would not reject, with the variance taken at that
true value, as Wilson's interval does for a proportion. So an observed 1.0 still has a width.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, owens_t

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.balance import effective_size
from omisig.outcomes.base import Sizes

Z_95 = float(ndtri(0.975))


def plain_sizes(cases: int, controls: int) -> Sizes:
    return Sizes((cases, controls), cases * controls)


def effective_sizes(
    is_case: Mask, subjects: Integers, pair_weights: Floats, cells: Integers
) -> Sizes:
    """`cells` is repeats by samples. A pair weighs the more, the more repeats put it in one cell."""
    codes = np.tile(subjects, len(cells))
    columns = (cells + (cells.max() + 1) * np.arange(len(cells))[:, None]).ravel()
    # Subjects by cells. The weights of all pairs would be cases @ controls.T, which is never formed.
    cases, controls = (
        sparse.csr_array((np.tile(pair_weights * side, len(cells)), (codes, columns)))
        for side in (is_case, ~is_case)
    )
    by_case, by_control = cases @ controls.sum(axis=0), controls @ cases.sum(axis=0)
    squares = (cases.T @ cases).multiply(controls.T @ controls).sum()
    pairs = float(by_case.sum() ** 2 / squares) if squares else 0.0
    return Sizes((effective_size(by_case), effective_size(by_control)), pairs)


def auc_variance(auc: float, sizes: Sizes) -> float:
    """The exact variance of the Mann-Whitney AUC for normal scores with equal spreads."""
    # Two pairs that share a subject are both won with this probability.
    both_won = auc - 2 * owens_t(ndtri(auc), 1 / np.sqrt(3))
    covariance = max(both_won - auc**2, 0.0)
    of_subjects = covariance * sum(1 / size for size in sizes.groups)
    return of_subjects + (auc * (1 - auc) - 2 * covariance) / sizes.pairs


def independent_interval(auc: float, sizes: Sizes) -> tuple[float, float]:
    """For a fixed model on independent subjects."""
    return _invert(auc, lambda true: auc_variance(true, sizes))


def cross_validated_interval(auc: float, sizes: Sizes) -> tuple[float, float]:
    """For the model fitted to all subjects, from its cross-validated AUC."""
    if np.isnan(auc):
        return auc, auc
    ends = _invert(auc, lambda true: auc_variance(true, sizes) * inflation(true))
    # The final model has seen more subjects than the folds' models, and separates the groups a
    # little further. That edge fades as the cohort grows, and must not outlast the standard error.
    edge = 1 + np.sqrt(sum(1 / size for size in sizes.groups)) / 3
    low, high = ndtr(ndtri(ends) * edge)
    return min(float(low), auc), max(float(high), auc)


def inflation(auc: float) -> float:
    """Cross-validation's variance over a test set's.

    Each subject helps to predict every other and is predicted by it, so chance likenesses count
    twice. That about doubles the variance when the model has learned only noise, and fades as the
    signal takes over. Real tables, with their unequal spreads, need more than simulated ones.
    """
    return min(2.4, 1.5 + 3.5 * (1 - auc))


def wilson(shares: Floats, size: float) -> tuple[Floats, Floats]:
    """The interval of a proportion."""
    pull = Z_95**2 / max(size, 1e-9)
    centre, margin = shares + pull / 2, np.sqrt(pull * (shares * (1 - shares) + pull / 4).clip(0))
    return ((centre - margin) / (1 + pull)).clip(0), ((centre + margin) / (1 + pull)).clip(max=1)


def proportion_interval(share: float, size: float) -> tuple[float, float]:
    low, high = wilson(np.array([share]), size)
    return float(low[0]), float(high[0])


def _invert(auc: float, variance: Callable[[float], float]) -> tuple[float, float]:
    def excess(true: float) -> float:
        return (auc - true) ** 2 - Z_95**2 * variance(true)

    if np.isnan(auc):
        return auc, auc
    edge = 1e-9
    centre = min(max(auc, 1e-6), 1 - 1e-6)
    low = brentq(excess, edge, centre) if excess(edge) > 0 else 0.0
    high = brentq(excess, centre, 1 - edge) if excess(1 - edge) > 0 else 1.0
    return float(low), float(high)
