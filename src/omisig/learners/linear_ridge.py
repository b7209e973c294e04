"""Ridge regression at several penalties, on principal components that all fits of a block share."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from omisig.core.arrays import Floats, Mask

# A table that spans more directions than the first number is reduced to the second.
_EXACT_UP_TO, _LEADING = 600, 300


class Components:
    def __init__(self, values: Floats, emphasis: Floats) -> None:
        """`values` are standardised, and each feature counts as much as its emphasis."""
        self.values, self.emphasis = values, emphasis
        points = np.multiply(values, emphasis, dtype=np.float32)
        self.total_variance = max(float(emphasis @ emphasis), 1e-12)
        if min(points.shape) > _EXACT_UP_TO:
            points = points @ randomized_svd(points, _LEADING, n_iter=2, random_state=0)[2].T
        if points.shape[1] > len(points):
            squares, axes = np.linalg.eigh((points @ points.T).astype(float))
            scores = axes * np.sqrt(squares.clip(0))
        else:
            scores = points @ np.linalg.eigh((points.T @ points).astype(float))[1]
        squares = np.einsum("ij,ij->j", scores, scores)
        is_real = squares > 1e-5 * squares.max()
        self.scores, self.squares = scores[:, is_real].astype(float), squares[is_real]
        # With a constant first, and a last row of zeros that pads the shorter folds.
        self._terms = np.pad(np.column_stack([np.ones(len(values)), self.scores]), ((0, 1), (0, 0)))

    def fit(self, targets: Floats, training: Mask, penalties: Floats) -> Floats:
        """Penalties by fits by components. Each fit has a row of `targets` and of `training`.

        The terms are orthogonal over all samples, so a fit need only take out those that it holds out.
        """
        n_samples = len(self.values)
        moments = (targets * training) @ self._terms[:-1]
        diagonal = np.full((len(penalties), 1, moments.shape[1]), float(n_samples))
        diagonal[:, 0, 1:] = self.squares + penalties[:, None] * self.total_variance
        rows = np.sort(np.where(training, n_samples, np.arange(n_samples)), axis=1)
        left_out = self._terms[rows[:, : (~training).sum(axis=1).max()]]
        if left_out.shape[1] > left_out.shape[2]:
            normal = diagonal[..., None] * np.eye(moments.shape[1]) - left_out.mT @ left_out
            return np.linalg.solve(normal, moments[..., None])[:, :, 1:, 0]
        # Woodbury's identity, for fewer samples than terms.
        pulled = left_out / diagonal[:, :, None]
        kept_share = np.eye(left_out.shape[1]) - pulled @ left_out.mT
        held_out = np.linalg.solve(kept_share, pulled @ moments[..., None])
        return (moments / diagonal + (held_out.mT @ pulled)[:, :, 0])[:, :, 1:]

    def in_features(self, coefficients: Floats) -> Floats:
        """The same scores from the values themselves, for each row of coefficients."""
        return (coefficients / self.squares) @ self.scores.T @ self.values * self.emphasis**2
