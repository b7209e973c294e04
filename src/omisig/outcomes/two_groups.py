"""Cases against controls, scored by the AUC."""

from dataclasses import replace
from typing import Self

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.auc import roc_auc, roc_aucs
from omisig.core.balance import Balance, balance
from omisig.core.confounders import Confounders
from omisig.core.reuse import lazy
from omisig.core.splits import BOTH, CASE, CONTROL, count_subjects, subject_codes, subject_kinds
from omisig.errors import InputError
from omisig.operations.scorers import Calibration
from omisig.outcomes import auc_intervals
from omisig.outcomes.base import FEWEST_SUBJECTS, Outcome, Sizes
from omisig.outcomes.calibration import fit_calibration

# In subjects a group; and as the AUC that the confounders still reach once they are balanced.
_LEAST_OVERLAP, _MOST_LEFT_TO_CONFOUNDERS = 5, 0.65


class TwoGroups(Outcome):
    """`values` is true for a case."""

    kind, metric, chance, useful = "two groups", "auc", 0.5, 0.7

    @property
    def is_case(self) -> Mask:
        return self.values

    @property
    def target(self) -> Floats:
        return 2.0 * self.is_case - 1

    @lazy
    def subject_kinds(self) -> Integers:
        return subject_kinds(self.is_case, self.codes)

    @lazy
    def counts(self) -> tuple[int, int]:
        """How many subjects have a case sample, and how many a control sample."""
        return int((self.subject_kinds != CONTROL).sum()), int((self.subject_kinds != CASE).sum())

    @property
    def people_counts(self) -> tuple[int, int]:
        return self.counts if self.people is None else count_subjects(self.is_case, self.people)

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

    def interval(
        self, estimate: float, sizes: Sizes, *, cross_validated: bool
    ) -> tuple[float, float]:
        if cross_validated:
            return auc_intervals.cross_validated_interval(estimate, sizes)
        return auc_intervals.independent_interval(estimate, sizes)

    def gain_inflation(self, estimate: float) -> float:
        # A bootstrap holds both fits fixed, and their luck does not cancel as that of subjects does.
        return 1.8 * auc_intervals.inflation(estimate)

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

    def permuted(self, rng: np.random.Generator, cells: Integers, leanings: Floats) -> Self:
        """A subject or set that is in both groups shuffles its own labels.

        The new labels depend on the leanings as the real ones do: the conditional permutation test
        of Berrett et al. (2020), by Pareto sampling.
        """
        subjects, kinds = self.codes, self.subject_kinds
        swapped = _deal(
            kinds == CASE, self._subject_cells(cells), rng.logistic(_means(leanings, subjects))
        )
        if BOTH not in kinds:
            return replace(self, values=swapped[subjects])
        movers = self._movers_within_subjects()
        first = np.unique(movers, return_index=True)[1]
        own_cells = (subjects * (cells.max() + 1) + cells)[first]
        own = _deal(self.is_case[first], own_cells, rng.logistic(_means(leanings, movers)))
        return replace(
            self, values=np.where(kinds[subjects] == BOTH, own[movers], swapped[subjects])
        )

    def movable_share(self, cells: Integers) -> float:
        """The share of subjects whose labels a permutation can change."""
        kinds, cells = self.subject_kinds, self._subject_cells(cells)
        mixed = np.intersect1d(cells[kinds == CASE], cells[kinds == CONTROL])
        return float((np.isin(cells, mixed) | (kinds == BOTH)).mean())

    def _subject_cells(self, cells: Integers) -> Integers:
        by_subject = np.zeros(len(self.subject_kinds), int)
        by_subject[self.codes] = cells
        return 2 * by_subject + (self.subject_kinds == BOTH)

    def _movers_within_subjects(self) -> Integers:
        """In a matched set or family a person moves whole, unless they are in both groups themselves."""
        samples = np.arange(len(self))
        if self.people is None:
            return samples
        people = subject_codes(self.people, len(samples))
        in_both = subject_kinds(self.is_case, people)[people] == BOTH
        return subject_codes(np.where(in_both, len(samples) + samples, people), len(samples))


def as_two_groups(outcome: Outcome | None) -> TwoGroups:
    """For a method that knows no other kind."""
    if not isinstance(outcome, TwoGroups):
        raise InputError("This method compares two groups, and serves no other outcome.")
    return outcome


def _means(values: Floats, codes: Integers) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def _deal(labels: Mask, cells: Integers, keys: Floats) -> Mask:
    """Within each cell, the case labels go to the highest keys."""
    dealt = np.empty_like(labels)
    dealt[np.lexsort((keys, cells))] = labels[np.lexsort((labels, cells))]
    return dealt
