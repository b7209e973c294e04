"""Whether a model should train with weights that balance the confounders."""

from functools import cached_property

import numpy as np
from scipy.special import betainc, expit

from omisig.core.arrays import Floats, fill_gaps
from omisig.core.confounders import Confounders
from omisig.core.matrix import Matrix
from omisig.core.regression import simes
from omisig.estimators.base import SupervisedStep
from omisig.operations import UNCHANGED, Operation
from omisig.outcomes import Outcome, TwoGroups, as_two_groups

_TRACE_BELOW = 0.1
_ENOUGH_FEATURES = 2000


class Traces:
    """Where a confounder could show in standardised features: their values, spreads and gaps."""

    def __init__(self, data: Matrix) -> None:
        self.values = data.values[:, :: 1 + data.values.shape[1] // _ENOUGH_FEATURES]

    @cached_property
    def columns(self) -> Floats:
        clipped, gaps = fill_gaps(self.values).clip(-2, 2), np.isnan(self.values)
        # A few gaps would pass for a link by chance, far more often than the test allows.
        common = np.minimum(gaps.sum(axis=0), (~gaps).sum(axis=0)) >= 10
        return np.hstack([clipped, np.abs(clipped), gaps[:, common]], dtype=np.float32)

    @cached_property
    def squares(self) -> Floats:
        return np.einsum("ij,ij->j", self.columns, self.columns)

    def p_values(self, outcome: TwoGroups) -> Floats:
        """Of each column's link, within the groups, to the chance of being a case."""
        sides = np.array([outcome.is_case, ~outcome.is_case])
        groups, chance = (
            sides / np.sqrt(sides.sum(axis=1, keepdims=True)),
            expit(outcome.sample_balance.leanings),
        )
        chance -= groups.T @ (groups @ chance)
        if np.linalg.norm(chance) < 1e-6:
            return np.ones(1)
        axes = np.vstack([chance / np.linalg.norm(chance), groups]).astype(np.float32)
        along, *of_groups = (axes @ self.columns) ** 2
        within = self.squares - sum(of_groups)
        explained = np.where(within > 1e-4 * self.squares, along / np.maximum(within, 1e-12), 0)
        return betainc(max(len(outcome) - 3, 1) / 2, 0.5, 1 - explained.clip(0, 1))


class ConfounderCheck(SupervisedStep):
    """Weights cost precision, so a learner gets them only if the confounders show in the features."""

    def prepare(self, data: Matrix) -> Traces:
        return Traces(data)

    def learn_from(self, prepared: Traces, outcome: Outcome | None) -> Operation:
        return UNCHANGED

    def outcome_after(self, prepared: Traces, outcome: Outcome) -> Outcome:
        if not (outcome.confounders and outcome.has_groups):
            return outcome
        p_values = [prepared.p_values(as_two_groups(one)) for one in outcome.questions]
        if simes(np.concatenate(p_values)) < _TRACE_BELOW:
            return outcome
        return outcome.balanced_for(Confounders())
