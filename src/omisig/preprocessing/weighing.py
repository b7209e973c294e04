"""Whether a model should train with weights that balance the confounders."""

from dataclasses import replace

import numpy as np
from scipy.special import betainc, expit

from omisig.core.arrays import Floats, Mask, fill_gaps
from omisig.core.confounders import Confounders
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix

_TRACE_BELOW = 0.1
_ENOUGH_FEATURES = 2000


class ConfounderCheck(Step):
    """Weights cost precision, so they are used only if the confounders show in the features.

    That is so if, within the groups, some feature's value, spread or gaps follow the chance of
    being a case that the confounders give. The values must be standardised, and stay as they are.
    """

    @property
    def uses_labels(self) -> bool:
        return True

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.weighs_ = bool(data.confounders) and _simes(_p_values(data, is_case)) < _TRACE_BELOW

    def apply(self, data: Matrix) -> Matrix:
        if self.weighs_ or not data.confounders:
            return data
        return data.remember("unconfounded", lambda: replace(data, confounders=Confounders()))


def _traces(values: Floats) -> Floats:
    values = values[:, :: 1 + values.shape[1] // _ENOUGH_FEATURES]
    clipped, gaps = fill_gaps(values).clip(-2, 2), np.isnan(values)
    # A few gaps would pass for a link by chance, far more often than the test allows.
    common = np.minimum(gaps.sum(axis=0), (~gaps).sum(axis=0)) >= 10
    return np.hstack([clipped, np.abs(clipped), gaps[:, common]], dtype=np.float32)


def _p_values(data: Matrix, is_case: Mask) -> Floats:
    traces = data.remember("traces", lambda: _traces(data.values))
    squares = data.remember("trace squares", lambda: np.einsum("ij,ij->j", traces, traces))
    groups = np.array([is_case, ~is_case]) / np.sqrt([[is_case.sum()], [(~is_case).sum()]])
    chance = expit(data.balance(is_case).log_odds)
    chance -= groups.T @ (groups @ chance)
    if np.linalg.norm(chance) < 1e-6:
        return np.ones(1)
    axes = np.vstack([chance / np.linalg.norm(chance), groups]).astype(np.float32)
    along, *of_groups = (axes @ traces) ** 2
    within = squares - sum(of_groups)
    explained = np.where(within > 1e-4 * squares, along / np.maximum(within, 1e-12), 0).clip(0, 1)
    return betainc(max(len(is_case) - 3, 1) / 2, 0.5, 1 - explained)


def _simes(p_values: Floats) -> float:
    """The p-value for any of them being real, which holds for correlated features too."""
    return float((np.sort(p_values) * len(p_values) / np.arange(1, len(p_values) + 1)).min())
