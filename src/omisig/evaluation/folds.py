"""Who is held out when."""

from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.splits import assign_folds, count_subjects, subject_weights
from omisig.errors import InputError
from omisig.settings import Validation

FEWEST_SUBJECTS = 3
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
    strata: Integers | None
    assignment: Integers
    """Repeats by samples: the fold that holds each sample out."""
    seed: int

    @property
    def n_folds(self) -> int:
        return int(self.assignment.max()) + 1

    @property
    def weights(self) -> Floats:
        return subject_weights(self.is_case, self.subjects)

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
        subjects = None if self.subjects is None else self.subjects[rows]
        return Plan(self.is_case[rows], subjects, None, self.assignment[:, rows], self.seed)

    def stream(self, *key: int) -> np.random.Generator:
        return _stream(self.seed, *key)


def _stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def plan_folds(
    is_case: Mask, subjects: Integers | None, validation: Validation, strata: Integers | None = None
) -> Plan:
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
    return Plan(is_case, subjects, strata, np.array(assignment), validation.seed)
