"""Who is held out when, and who is compared with whom."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.confounders import Confounders
from omisig.core.reuse import OnlyFields
from omisig.outcomes import Outcome, Sizes
from omisig.settings import Validation

# Separate streams of one seed.
_DEALING, _FITTING, PERMUTING, RESAMPLING, SUBGROUPING, THINNING = range(6)


@dataclass(frozen=True)
class Fold:
    repeat: int
    train: Integers
    test: Integers
    seed: int


@dataclass(frozen=True, eq=False)
class Plan[Kind: Outcome](OnlyFields):
    outcome: Kind
    assignment: Integers
    """Repeats by samples: the fold that holds each sample out."""
    seed: int

    @property
    def n_folds(self) -> int:
        return int(self.assignment.max()) + 1

    @property
    def confounders(self) -> Confounders:
        return self.outcome.confounders

    @property
    def weights(self) -> Floats:
        return self.outcome.balance.weights

    @property
    def cells(self) -> Integers:
        """Repeats by samples. A sample is compared with those of its fold and stratum."""
        return self.assignment + self.n_folds * (self.confounders.strata if self.confounders else 0)

    def balanced_for(self, confounders: Confounders) -> Plan[Kind]:
        return replace(self, outcome=self.outcome.balanced_for(confounders))

    @property
    def unbalanced(self) -> Plan[Kind]:
        return self.balanced_for(Confounders())

    @cached_property
    def sizes(self) -> Sizes:
        return self.outcome.sizes(self.cells)

    @cached_property
    def comparable(self) -> bool:
        return self.outcome.is_comparable(self.sizes)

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

    @property
    def is_trainable(self) -> bool:
        return all(self.outcome.take(fold.train).most_folds for fold in self.folds)

    def among(self, rows: Integers) -> Plan[Kind]:
        """The same folds, for some of the samples."""
        return Plan(self.outcome.take(rows), self.assignment[:, rows], self.seed)

    def permuted(self, number: int, leanings: Floats | None = None) -> Plan[Kind]:
        """The first repeat, with outcomes swapped within its folds and strata."""
        leanings = np.zeros_like(self.outcome.balance.leanings) if leanings is None else leanings
        outcome = self.outcome.permuted(self.stream(PERMUTING, number), self.cells[0], leanings)
        return Plan(outcome, self.assignment[:1], self.seed)

    def stream(self, *key: int) -> np.random.Generator:
        return _stream(self.seed, *key)


def _stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def plan_one_test[Kind: Outcome](outcome: Kind, seed: int = 0) -> Plan[Kind]:
    """All samples as one fold, as when a finished model meets them."""
    return Plan(outcome, np.zeros((1, len(outcome)), int), seed)


def plan_folds[Kind: Outcome](outcome: Kind, validation: Validation) -> Plan[Kind]:
    outcome.check_size()
    n_folds = min(validation.folds, outcome.most_folds)
    streams = (_stream(validation.seed, _DEALING, one) for one in range(validation.repeats or 1))
    assignment = np.array([outcome.assign_folds(n_folds, rng) for rng in streams])
    return Plan(outcome, assignment, validation.seed)
