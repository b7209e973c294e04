"""EM imputation under one Gaussian with a shrunk covariance."""

import numpy as np

from omisig.core.arrays import Floats, Mask, fill_gaps
from omisig.core.jit import kernel
from omisig.errors import InputError
from omisig.preprocessing.low_rank import LowRankImputer


class EMImputer(LowRankImputer):
    """Fill gaps with conditional means under N(mean, (1 - s) S + s I), on standardised features.

    With more features than samples, EM runs in the dual form, on the samples' Gram matrix. Both
    forms impute by the same ridge-regularised second moment, and the dual never forms S.

    Parameters
    ----------
    shrinkage
        s above, between 0 and 1. None uses the Ledoit-Wolf estimate, kept within 0.05 to 0.95.
    """

    def __init__(self, shrinkage: float | None = None, max_iter: int = 50, tol: float = 1e-2):
        self.shrinkage = shrinkage
        self.max_iter = max_iter
        self.tol = tol

    def _fit_covariance(self, standardised: Floats) -> tuple[Floats, float]:
        if self.shrinkage is not None and not 0 < self.shrinkage < 1:
            raise InputError(f"shrinkage must lie between 0 and 1, not {self.shrinkage}.")
        n_samples, n_features = standardised.shape
        dual = n_features > n_samples
        lines = np.ascontiguousarray(standardised.T if dual else standardised)
        missing = np.isnan(lines)
        lines = fill_gaps(lines)
        scatter = lines.T @ lines
        shrinkage = self.shrinkage or _ledoit_wolf(lines.T if dual else lines, scatter)
        ridge = n_samples * shrinkage / (1 - shrinkage) * np.eye(len(scatter))
        self.n_iter_ = 1
        while missing.any():
            covariance = (scatter + ridge) * (1 - shrinkage) / len(lines)
            uncertainty = np.zeros_like(scatter)
            change = _expectation(lines, missing, np.linalg.inv(covariance), uncertainty)
            scatter = lines.T @ lines + uncertainty
            if np.sqrt(change / missing.sum()) < self.tol or self.n_iter_ >= self.max_iter:
                break
            self.n_iter_ += 1
        variances, axes = np.linalg.eigh(scatter)
        basis = (lines @ axes if dual else axes * np.sqrt(np.maximum(variances, 0))).T
        return basis * np.sqrt((1 - shrinkage) / n_samples), shrinkage


def _ledoit_wolf(centred: Floats, scatter: Floats) -> float:
    """Ledoit and Wolf (2004). `scatter` is either Gram matrix: they have the same norm."""
    n_samples, n_features = centred.shape
    covariance_norm = (scatter**2).sum() / n_samples**2
    lengths = (centred**2).sum(axis=1)
    noise = ((lengths**2).mean() - covariance_norm) / n_samples
    distance = covariance_norm - lengths.mean() ** 2 / n_features
    return float(np.clip(noise / max(distance, 1e-12), 0.05, 0.95))


@kernel
def _expectation(lines: Floats, missing: Mask, precision: Floats, uncertainty: Floats) -> float:
    """Set the missing cells of `lines` to their conditional means, in place.

    Adds the conditional covariances to `uncertainty`, and returns the summed squared change.
    """
    width = lines.shape[1]
    gaps, change = np.empty(width, np.int64), 0.0
    for line in range(len(lines)):
        n_gaps = 0
        for cell in range(width):
            gaps[n_gaps] = cell
            n_gaps += missing[line, cell]
        if n_gaps == 0:
            continue
        block, pull = np.empty((n_gaps, n_gaps)), np.zeros(n_gaps)
        for a in range(n_gaps):
            for b in range(n_gaps):
                block[a, b] = precision[gaps[a], gaps[b]]
            total = 0.0
            for cell in range(width):
                total += precision[gaps[a], cell] * lines[line, cell]
            pull[a] = total
        conditional = np.linalg.inv(block)
        for a in range(n_gaps):
            shift = 0.0
            for b in range(n_gaps):
                shift += conditional[a, b] * pull[b]
                uncertainty[gaps[a], gaps[b]] += conditional[a, b]
            lines[line, gaps[a]] -= shift
            change += shift * shift
    return change
