"""Cases against controls, scored by the AUC."""

from functools import cached_property

import numpy as np
from scipy.special import stdtr

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.auc import roc_auc, roc_aucs
from omisig.core.balance import Balance, balance, effective_size
from omisig.core.confounders import Confounders
from omisig.core.splits import (
    CASE,
    CONTROL,
    subject_kinds,
    subject_weights,
)
from omisig.errors import InputError
from omisig.operations.answers import Calibration
from omisig.outcomes import auc_intervals
from omisig.outcomes.base import FEWEST_SUBJECTS, Outcome, Sizes
from omisig.outcomes.calibration import fit_calibration
from omisig.outcomes.ranked import RankedOutcome

# In subjects a group; and as the AUC that the confounders still reach once they are balanced.
_LEAST_OVERLAP, _MOST_LEFT_TO_CONFOUNDERS = 5, 0.65


class TwoGroups(RankedOutcome):
    """`values` is true for a case."""

    kind, metric, useful = "two groups", "auc", 0.7
    has_groups = paired_up = True

    @property
    def is_case(self) -> Mask:
        return self.values

    @property
    def target(self) -> Floats:
        return 2.0 * self.is_case - 1

    @property
    def is_upper(self) -> Mask:
        return self.is_case

    @property
    def categories(self) -> Integers:
        return self.is_case.astype(int)

    @property
    def terms(self) -> Floats:
        return 1.0 * np.column_stack([self.is_case, ~self.is_case])

    @property
    def tally(self) -> dict[str, int]:
        return dict(zip(("cases", "controls"), self.counts, strict=True))

    @cached_property
    def subject_kinds(self) -> Integers:
        return subject_kinds(self.is_case, self.codes)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """How many subjects have a case sample, and how many a control sample."""
        return int((self.subject_kinds != CONTROL).sum()), int((self.subject_kinds != CASE).sum())

    @property
    def people_counts(self) -> tuple[int, int]:
        return self.by_person.counts

    @property
    def most_folds(self) -> int:
        return min(self.counts)

    def check_size(self) -> None:
        if self.most_folds < FEWEST_SUBJECTS:
            raise InputError(
                f"Cross-validation needs at least {FEWEST_SUBJECTS} subjects or sets in each group, "
                "and there are {} cases and {} controls.".format(*self.counts)
            )

    def evenly(self, weights: Floats) -> Floats:
        """Each group gets a half."""
        cases, controls = weights * self.is_case, weights * ~self.is_case
        return (
            cases / cases.sum(-1, keepdims=True) + controls / controls.sum(-1, keepdims=True)
        ) / 2

    def weigh(self, subjects: Integers | None) -> Balance:
        return balance(self.confounders, self.is_case, subjects)

    def measure(self, scores: Floats, weights: Floats, cells: Integers | None = None) -> Floats:
        return roc_aucs(self.is_case, scores, weights, cells)

    def sizes(self, cells: Integers) -> Sizes:
        if not self.confounders:
            return auc_intervals.plain_sizes(*self.counts)
        return auc_intervals.effective_sizes(
            self.is_case, self.codes, self.balance.pair_weights, cells
        )

    def is_comparable(self, sizes: Sizes) -> bool:
        if not self.confounders:
            return True
        needed = min(_LEAST_OVERLAP, self.balanced_for(Confounders()).balance.overlap / 2)
        if self.balance.overlap < needed or not sizes.pairs:
            return False
        # Where the groups only touch, weights cannot make them alike.
        leanings, strata = self.balance.leanings.round(9), self.confounders.strata
        left = roc_auc(self.is_case, leanings, self.balance.pair_weights, strata)
        return left <= _MOST_LEFT_TO_CONFOUNDERS

    def calibrate(self, held_out_scores: Floats) -> Calibration:
        cases, controls = self.people_counts
        prevalence = cases / (cases + controls)
        return fit_calibration(held_out_scores, self.is_case, self.balance.weights, prevalence)

    def cut_for(self, held_out_scores: Floats, rate: str, wanted: float) -> float:
        """The score that a new control stays under, or a new case above, with the wanted chance."""
        side = self.is_case if rate == "sensitivity" else ~self.is_case
        scores, weights = held_out_scores[side], self.balance.weights[side] + 1e-12
        order = np.argsort(scores)
        # A new subject is as likely to fall into any gap between these, or beyond either end.
        step = weights.sum() / min(effective_size(weights), weights.sum())
        below = (np.cumsum(weights[order]) + (step - weights[order]) / 2) / (weights.sum() + step)
        return float(
            np.interp(1 - wanted if rate == "sensitivity" else wanted, below, scores[order])
        )

    def likelihood(self, leanings: Floats) -> tuple[Floats, Floats]:
        return leanings[:, None], 1.0 * self.is_case[:, None]

    def merit(self, scores: Floats, folds: Mask) -> Floats:
        return self.measure(scores, self.training_weights * folds).sum(axis=1)

    def p_value(self, values: Floats) -> float:
        """Welch's test, with each subject counting once."""
        weights = subject_weights(self.is_case, self.subjects) * np.isfinite(values)
        values, sides = np.nan_to_num(values), np.array([self.is_case, ~self.is_case]) * weights
        sizes = sides.sum(axis=1)
        if sizes.min() < 2:
            return 1.0
        means = sides @ values / sizes
        squares = (sides * (values - means[:, None]) ** 2).sum(axis=1)
        variances = squares / (sizes * (sizes - 1)) + 1e-18
        t = abs(means[0] - means[1]) / np.sqrt(variances.sum())
        freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        return float(2 * stdtr(freedom, -t))


def as_two_groups(outcome: Outcome | None) -> TwoGroups:
    """For a method that knows no other kind."""
    if not isinstance(outcome, TwoGroups):
        raise InputError("This method compares groups, and cannot predict a number or a time.")
    return outcome
