"""Outcomes whose metric is the share of pairs that a score puts in the right order."""

from omisig.outcomes import auc_intervals
from omisig.outcomes.base import Outcome, Sizes


class RankedOutcome(Outcome):
    chance = 0.5

    def interval(
        self, estimate: float, sizes: Sizes, *, cross_validated: bool
    ) -> tuple[float, float]:
        if cross_validated:
            return auc_intervals.cross_validated_interval(estimate, sizes)
        return auc_intervals.independent_interval(estimate, sizes)

    def gain_inflation(self, estimate: float) -> float:
        # A bootstrap holds both fits fixed, and their luck does not cancel as that of subjects does.
        return 1.8 * auc_intervals.inflation(estimate)
