"""Whether a model's held-out scores serve the levels of a column alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers, mean_of_known
from omisig.evaluation.bootstrap import pooled
from omisig.evaluation.folds import SUBGROUPING, Plan
from omisig.outcomes import Classes

# More shuffles are drawn only while few have been as extreme.
_ROUNDS, _ENOUGH = (99, 400, 1500), 10


@dataclass(frozen=True)
class Levels:
    plan: Plan
    codes: Integers
    """Each sample's level, from 0."""

    def p_of_metric(self, scores: Floats) -> float:
        return self._p_value(lambda members: pooled(self.plan, scores, members))

    def p_of_rate(self, is_right: Floats, among: np.ndarray) -> float:
        weights = self.plan.weights * among

        def rates(members: Floats) -> Floats:
            with np.errstate(invalid="ignore"):
                return members @ (weights * is_right) / (members @ weights)

        return self._p_value(rates)

    def _p_value(self, measure: Callable[[Floats], Floats]) -> float:
        """Subjects swap levels with those of a like outcome. The scores stay as they are."""
        outcome, n_levels = self.plan.outcome, self.codes.max() + 1
        levels = Classes(
            self.codes, outcome.subjects, people=outcome.people, names=("",) * n_levels
        )
        kinds = (
            outcome.subject_kinds[outcome.codes] * (outcome.categories.max() + 1)
            + outcome.categories
        )
        rng, sizes = self.plan.stream(SUBGROUPING), np.bincount(self.codes, self.plan.weights)

        def spread(drawn: Integers) -> Floats:
            values = np.array([measure(1.0 * (drawn == level)) for level in range(n_levels)])
            return np.nansum(sizes[:, None] * (values - mean_of_known(values)) ** 2, axis=0)

        observed, as_large, count = spread(self.codes[None])[0], 0, 0
        for size in _ROUNDS:
            drawn = [
                levels.permuted(rng, kinds, levels.balance.leanings).values for _ in range(size)
            ]
            as_large, count = (
                as_large + int((spread(np.array(drawn)) >= observed - 1e-12).sum()),
                count + size,
            )
            if as_large >= _ENOUGH:
                break
        return (1 + as_large) / (1 + count)
