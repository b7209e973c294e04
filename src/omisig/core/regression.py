"""Least squares of every feature on the same covariates, over each one's observed cells."""

from collections.abc import Mapping
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats, fill_gaps, summarise
from omisig.errors import InputError

_CELLS_AT_ONCE = 1 << 22


class Design:
    """Covariates as standardised columns, one per number and one per category.

    A missing value or an unseen category stands at the training average.
    """

    def __init__(self, covariates: Mapping[str, np.ndarray]) -> None:
        self.levels = {
            name: None if column.dtype.kind == "f" else sorted(set(column.tolist()) - {""})
            for name, column in covariates.items()
        }
        summary = summarise(self._columns(covariates))
        self.mean, self.sd = summary.mean, summary.divisor

    def _columns(self, covariates: Mapping[str, np.ndarray]) -> Floats:
        columns = []
        for name, levels in self.levels.items():
            column = covariates[name]
            if levels is None:
                if column.dtype.kind != "f":
                    raise InputError(f"Covariate {name!r} held numbers in training but is text.")
                columns.append(column[:, None])
            else:
                indicators = column.astype(str)[:, None] == np.array(levels, dtype=str)
                columns.append(np.where(indicators.any(axis=1)[:, None], indicators, np.nan))
        return np.hstack(columns)

    @property
    def names(self) -> list[str]:
        return [
            term
            for name, levels in self.levels.items()
            for term in ([name] if levels is None else [f"[{name} is {one}]" for one in levels])
        ]

    @property
    def slices(self) -> list[slice]:
        """Each covariate's columns."""
        widths = [1 if levels is None else len(levels) for levels in self.levels.values()]
        return list(starmap(slice, pairwise(accumulate(widths, initial=0))))

    def __call__(self, covariates: Mapping[str, np.ndarray]) -> Floats:
        return np.nan_to_num((self._columns(covariates) - self.mean) / self.sd)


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
