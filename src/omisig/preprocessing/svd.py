"""SVD imputation: iterative low-rank completion."""

import numpy as np

from omisig.core.arrays import Floats, Mask, fill_gaps
from omisig.preprocessing.low_rank import LowRankImputer

_RANKS = (1, 2, 3, 5, 8, 12, 18, 27, 40)
_HELD_OUT_SHARE = 0.05
_STARTING_ITERATIONS, _SEARCH_ITERATIONS = 6, 4


class SVDImputer(LowRankImputer):
    """Fill gaps from a rank-r approximation of the standardised table, until they settle.

    Each component is shrunk by the variance left outside the r, so that features with few
    observed cells are not overfitted.

    Parameters
    ----------
    rank
        None chooses the rank that best predicts 5% of the training cells, hidden at random.
    """

    def __init__(
        self,
        rank: int | None = None,
        max_iter: int = 100,
        tol: float = 1e-2,
        random_state: int | None = None,
    ) -> None:
        self.rank = rank
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit_covariance(self, standardised: Floats) -> tuple[Floats, float]:
        missing = np.isnan(standardised)
        filled = fill_gaps(standardised)
        highest = max(1, min(filled.shape) - 1)
        rng = np.random.default_rng(self.random_state)
        self.rank_ = min(self.rank or _choose_rank(filled, missing, highest, rng), highest)
        completion = _Completion(filled, missing, self.rank_)
        self.n_iter_ = 1
        while completion.iterate(self.rank_) > self.tol and self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
        return completion.basis, completion.noise


def _choose_rank(filled: Floats, missing: Mask, highest: int, rng: np.random.Generator) -> int:
    hidden = ~missing & (rng.random(filled.shape) < _HELD_OUT_SHARE)
    ranks = [rank for rank in _RANKS if rank <= highest]
    completion = _Completion(np.where(hidden, 0.0, filled), missing | hidden, ranks[-1])
    errors: list[float] = []
    for rank in ranks:
        for _ in range(_SEARCH_ITERATIONS):
            completion.iterate(rank)
        errors.append(float(((completion.filled[hidden] - filled[hidden]) ** 2).sum()))
        if np.argmin(errors) < len(errors) - 2:
            break
    return ranks[int(np.argmin(errors))]


class _Completion:
    """Refills `filled` in place. One step of subspace iteration stands in for each full SVD."""

    def __init__(self, filled: Floats, missing: Mask, highest_rank: int) -> None:
        self.filled = filled
        self.gaps = np.flatnonzero(missing)
        # Any start converges to the same subspace, so its seed can be fixed.
        self.scores = np.random.default_rng(0).normal(size=(len(filled), highest_rank))
        for _ in range(_STARTING_ITERATIONS):
            self.scores = filled @ (np.linalg.qr(self.scores)[0].T @ filled).T

    def iterate(self, rank: int) -> float:
        """Returns the root mean square change of the gaps."""
        n_samples, n_features = self.filled.shape
        frame = np.linalg.qr(self.scores[:, :rank])[0]
        loadings = frame.T @ self.filled
        squares, rotation = np.linalg.eigh(loadings @ loadings.T)
        squares = np.maximum(squares[::-1], 1e-12)
        axes = rotation[:, ::-1].T @ loadings / np.sqrt(squares)[:, None]
        outside = np.vdot(self.filled, self.filled) - squares.sum()
        self.noise = max(float(outside) / (n_samples * max(n_features - rank, 1)), 1e-6)
        signal = np.maximum(squares / n_samples - self.noise, 0)
        self.basis = axes * np.sqrt(signal)[:, None]
        self.scores[:, :rank] = self.filled @ axes.T
        shrunk = self.scores[:, :rank] * (signal / (signal + self.noise))
        fills = (shrunk @ axes).take(self.gaps)
        change = fills - self.filled.take(self.gaps)
        self.filled.put(self.gaps, fills)
        return float(np.sqrt(change @ change / max(len(change), 1)))
