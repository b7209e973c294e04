"""Ridge regression at several penalties, on principal components that all fits of a block share."""

import numpy as np
from scipy.linalg import lapack
from sklearn.utils.extmath import randomized_svd

from omisig.core.arrays import Floats
from omisig.operations.scorers import LinearScore

# A table that spans more directions than the first number is reduced to the second.
_EXACT_UP_TO, _LEADING = 600, 300


class Components:
    def __init__(self, values: Floats, emphasis: Floats) -> None:
        """`values` are standardised, and each feature counts as much as its emphasis."""
        self.values, self.emphasis = values, emphasis
        points = np.multiply(values, emphasis, dtype=np.float32)
        self.total_variance = max(float(emphasis @ emphasis), 1e-12)
        if min(points.shape) > _EXACT_UP_TO:
            scores = points @ randomized_svd(points, _LEADING, n_iter=2, random_state=0)[2].T
        elif points.shape[1] > len(points):
            squares, axes = np.linalg.eigh((points @ points.T).astype(float))
            scores = axes * np.sqrt(squares.clip(0))
        else:
            scores = points @ np.linalg.eigh((points.T @ points).astype(float))[1]
        squares = np.einsum("ij,ij->j", scores, scores)
        is_real = squares > 1e-5 * squares.max()
        self.scores, self.squares = scores[:, is_real].astype(float), squares[is_real]

    def fit(self, target: Floats, weights: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """Components by penalties; and samples by penalties, the scores. Weights may be zero."""
        centred = self.scores - weights @ self.scores
        coefficients = np.zeros((len(self.squares), len(penalties)))
        if len(self.squares):
            rows = centred * np.sqrt(weights)[:, None]
            normal, moments = rows.T @ rows, (weights * target) @ centred
            unit = np.eye(len(normal)) * self.total_variance / np.count_nonzero(weights)
            for number, penalty in enumerate(penalties):
                coefficients[:, number] = lapack.dposv(normal + penalty * unit, moments)[1]
        return coefficients, centred @ coefficients

    def scorer(self, coefficients: Floats, weights: Floats) -> LinearScore:
        """In terms of the features."""
        own = self.scores @ (coefficients / self.squares) @ self.values * self.emphasis**2
        return LinearScore(own, float(-(weights @ self.scores) @ coefficients))
