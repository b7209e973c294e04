"""95% intervals for an AUC.

Each holds every true AUC that a two-sided test would not reject, with the variance taken at that
true value, as Wilson's interval does for a proportion. So an observed 1.0 still has a width.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, owens_t

Z_95 = float(ndtri(0.975))


def auc_variance(auc: float, n_cases: int, n_controls: int) -> float:
    """The exact variance of the Mann-Whitney AUC for normal scores with equal spreads."""
    # Two pairs that share a subject are both won with this probability.
    both_won = auc - 2 * owens_t(ndtri(auc), 1 / np.sqrt(3))
    covariance = max(both_won - auc**2, 0.0)
    return (auc * (1 - auc) + (n_cases + n_controls - 2) * covariance) / (n_cases * n_controls)


def independent_interval(auc: float, n_cases: int, n_controls: int) -> tuple[float, float]:
    """For a fixed model on independent subjects."""
    return _invert(auc, lambda true: auc_variance(true, n_cases, n_controls))


def cross_validated_interval(auc: float, n_cases: int, n_controls: int) -> tuple[float, float]:
    """For the model fitted to all subjects, from its cross-validated AUC."""
    ends = _invert(auc, lambda true: auc_variance(true, n_cases, n_controls) * inflation(true))
    # The final model has seen more subjects than the folds' models, and separates the groups a
    # little further. That edge fades as the cohort grows, and must not outlast the standard error.
    edge = 1 + np.sqrt(1 / n_cases + 1 / n_controls) / 3
    low, high = ndtr(ndtri(ends) * edge)
    return min(float(low), auc), max(float(high), auc)


def inflation(auc: float) -> float:
    """Cross-validation's variance over a test set's.

    Each subject helps to predict every other and is predicted by it, so chance likenesses count
    twice. That about doubles the variance when the model has learned only noise, and fades as the
    signal takes over.
    """
    return min(2.2, 1.1 + 2.2 * (1 - auc))


def proportion_interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's."""
    return _invert(share, lambda true: true * (1 - true) / size)


def _invert(auc: float, variance: Callable[[float], float]) -> tuple[float, float]:
    def excess(true: float) -> float:
        return (auc - true) ** 2 - Z_95**2 * variance(true)

    edge = 1e-9
    centre = min(max(auc, 1e-6), 1 - 1e-6)
    low = brentq(excess, edge, centre) if excess(edge) > 0 else 0.0
    high = brentq(excess, centre, 1 - edge) if excess(1 - edge) > 0 else 1.0
    return float(low), float(high)
