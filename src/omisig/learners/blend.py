"""Weights for a blend of scores, of which a sample may have only some."""

import numpy as np
from scipy.optimize import nnls

from omisig.core.arrays import Floats, Mask
from omisig.core.balance import effective_size

# The pull towards equal weights counts as much as this many samples.
PRIOR_SAMPLES = 40
_MOST_EXPLAINED = 0.9


class Blend:
    """Non-negative least squares of the labels on held-out scores, shrunk towards equal weights.

    Every moment is a mean of the two groups' own means over the samples that have those scores. So
    a blended score is centred on zero whichever scores a sample lacks, and how often each group
    lacks them cannot enter it.
    """

    def __init__(self, held_out: Floats, is_case: Mask, weights: Floats) -> None:
        """`held_out` is samples by learners, with NaN where a sample has no score."""
        groups = [
            (
                np.nan_to_num(held_out[side]),
                np.sqrt(weights[side, None]) * ~np.isnan(held_out[side]),
            )
            for side in (is_case, ~is_case)
        ]
        case_mean, control_mean = (
            (scores * has**2).sum(0) / (has**2).sum(0).clip(1e-12) for scores, has in groups
        )
        self.centre = (case_mean + control_mean) / 2
        moments = np.zeros((len(self.centre), len(self.centre)))
        for scores, has in groups:
            centred = (scores - self.centre) * has
            moments += centred.T @ centred / (has.T @ has).clip(1e-12) / 2
        self.sd = np.sqrt(np.maximum(moments.diagonal(), 1e-24))
        self.correlation = moments / np.outer(self.sd, self.sd)
        self.association = (case_mean - control_mean) / 2 / self.sd
        sizes = [effective_size(weights[has]) for has in np.isfinite(held_out).T]
        self.pull = PRIOR_SAMPLES / np.maximum(sizes, 1)

    def weights(self, available: Mask) -> Floats:
        """For the standardised scores that are available, scaled in proportion to log odds."""
        association, pull = self.association[available], self.pull[available]
        # Moments over different samples need not fit together.
        variances, axes = np.linalg.eigh(self.correlation[np.ix_(available, available)])
        correlation = (axes * variances.clip(0)) @ axes.T
        equal = max(association.mean() / max(correlation.mean(), 1e-3), 0.1) / len(association)
        lower = np.linalg.cholesky(correlation + np.diag(pull))
        weights = (
            nnls(lower.T, np.linalg.solve(lower, association + pull * equal))[0] + 1e-3 * equal
        )
        return weights / (1 - np.clip(weights @ association, 0, _MOST_EXPLAINED))

    def __call__(self, scores: Floats) -> Floats:
        standardised, blended = (scores - self.centre) / self.sd, np.zeros(len(scores))
        has = ~np.isnan(scores)
        for available in has[:1] if has.all() else np.unique(has[has.any(axis=1)], axis=0):
            rows = (has == available).all(axis=1)
            blended[rows] = standardised[np.ix_(rows, available)] @ self.weights(available)
        return blended
