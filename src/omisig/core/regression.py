"""Least squares of every feature on the same covariates, over each one's observed cells; Simes' test."""

from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats, fill_gaps

_CELLS_AT_ONCE = 1 << 22


class LeastSquares(NamedTuple):
    coefficients: Floats
    """Terms by features."""
    last_variance: Floats
    """The variance of the last term's coefficient, per unit of residual variance."""
    freedom: Floats
    """Observed cells less independent terms."""


def least_squares(terms: Floats, values: Floats) -> LeastSquares:
    n_samples, n_terms = terms.shape
    observed = ~np.isnan(values)
    moments = np.column_stack([terms.T @ fill_gaps(values), np.eye(n_terms)[-1]])
    # The indicators of a category are collinear. This picks the smallest of the equal solutions.
    damping = 1e-10 * n_samples * np.eye(n_terms)
    solved = np.linalg.solve(terms.T @ terms + damping, moments)
    coefficients, last_variance = solved[:, :-1], np.full(values.shape[1], solved[-1, -1])
    incomplete = np.flatnonzero(~observed.all(axis=0))
    step = max(1, _CELLS_AT_ONCE // (n_terms * max(n_terms, n_samples)))
    for start in range(0, len(incomplete), step):
        chunk = incomplete[start : start + step]
        normal = (observed.T[chunk, None, :] * terms.T) @ terms + damping
        sides = np.stack(np.broadcast_arrays(moments.T[chunk], moments[:, -1]), axis=2)
        solved = np.linalg.solve(normal, sides)
        coefficients[:, chunk], last_variance[chunk] = solved[:, :, 0].T, solved[:, -1, 1]
    freedom = observed.sum(axis=0) - np.linalg.matrix_rank(terms)
    return LeastSquares(coefficients, last_variance, freedom)


def simes(p_values: Floats) -> Floats:
    """The p-value for any along the last axis being real, which holds for correlated tests too."""
    count = np.isfinite(p_values).sum(axis=-1, keepdims=True)
    return np.fmin.reduce(np.sort(p_values) * count / np.arange(1, p_values.shape[-1] + 1), axis=-1)
