"""Who is held out when."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.auc import roc_auc
from omisig.core.balance import Balance, balance
from omisig.core.confounders import Confounders
from omisig.core.matrix import Matrix
from omisig.core.splits import assign_folds, count_subjects
from omisig.errors import InputError
from omisig.evaluation.intervals import Sizes, effective_sizes
from omisig.settings import Validation

FEWEST_SUBJECTS = 3
# In subjects a group; and as the AUC that the confounders still reach once they are balanced.
_LEAST_OVERLAP, _MOST_LEFT_TO_CONFOUNDERS = 5, 0.65
# Separate streams of one seed.
_DEALING, _FITTING, PERMUTING, RESAMPLING = range(4)


@dataclass(frozen=True)
class Fold:
    repeat: int
    train: Integers
    test: Integers
    seed: int


@dataclass(frozen=True)
class Plan:
    is_case: Mask
    subjects: Integers | None
    confounders: Confounders
    assignment: Integers
    """Repeats by samples: the fold that holds each sample out."""
    seed: int
    people: Integers | None = None

    @property
    def n_folds(self) -> int:
        return int(self.assignment.max()) + 1

    @cached_property
    def balance(self) -> Balance:
        return balance(self.confounders, self.is_case, self.subjects)

    @property
    def weights(self) -> Floats:
        return self.balance.weights

    @property
    def cells(self) -> Integers:
        """Repeats by samples. A case is compared with the controls of its fold and stratum."""
        return self.assignment + self.n_folds * (self.confounders.strata if self.confounders else 0)

    @property
    def unbalanced(self) -> "Plan":
        """The same folds, with every case compared with every control."""
        return replace(self, confounders=Confounders())

    @cached_property
    def sizes(self) -> Sizes:
        """What the AUC's interval rests on."""
        if not self.confounders:
            return Sizes.of_groups(*count_subjects(self.is_case, self.subjects))
        return effective_sizes(self.is_case, self.subjects, self.balance.pair_weights, self.cells)

    @cached_property
    def comparable(self) -> bool:
        """Whether enough cases have controls like them for any figure to mean something."""
        if not self.confounders:
            return True
        needed = min(_LEAST_OVERLAP, self.unbalanced.balance.overlap / 2)
        if self.balance.overlap < needed or not self.sizes.pairs:
            return False
        # Where the groups only touch, weights cannot make them alike.
        strata, pair_weights = self.confounders.strata, self.balance.pair_weights
        left = roc_auc(self.is_case, self.balance.log_odds.round(9), pair_weights, strata)
        return left <= _MOST_LEFT_TO_CONFOUNDERS

    @property
    def folds(self) -> list[Fold]:
        return [
            Fold(
                repeat,
                np.flatnonzero(assignment != number),
                np.flatnonzero(assignment == number),
                int(self.stream(_FITTING, repeat, number).integers(2**63)),
            )
            for repeat, assignment in enumerate(self.assignment)
            for number in np.unique(assignment).tolist()
        ]

    def among(self, rows: Integers) -> "Plan":
        """The same folds, for some of the samples."""
        subjects, people = (
            None if one is None else one[rows] for one in (self.subjects, self.people)
        )
        confounders, assignment = self.confounders.take(rows), self.assignment[:, rows]
        return Plan(self.is_case[rows], subjects, confounders, assignment, self.seed, people)

    def stream(self, *key: int) -> np.random.Generator:
        return _stream(self.seed, *key)


def _stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def plan_one_test(data: Matrix, is_case: Mask, seed: int = 0) -> Plan:
    """All samples as one fold, as when a finished model meets them."""
    together = np.zeros((1, len(is_case)), int)
    return Plan(is_case, data.subjects, data.confounders, together, seed, data.people)


def plan_folds(data: Matrix, is_case: Mask, validation: Validation) -> Plan:
    subjects, strata = data.subjects, data.confounders.strata if data.confounders else None
    n_cases, n_controls = count_subjects(is_case, subjects)
    if min(n_cases, n_controls) < FEWEST_SUBJECTS:
        raise InputError(
            f"Cross-validation needs at least {FEWEST_SUBJECTS} subjects in each group, and there "
            f"are {n_cases} cases and {n_controls} controls."
        )
    n_folds = min(validation.folds, n_cases, n_controls)
    assignment = [
        assign_folds(is_case, subjects, n_folds, _stream(validation.seed, _DEALING, repeat), strata)
        for repeat in range(validation.repeats or 1)
    ]
    return Plan(
        is_case, subjects, data.confounders, np.array(assignment), validation.seed, data.people
    )
