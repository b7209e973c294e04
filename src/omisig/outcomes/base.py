"""What every kind of outcome must answer, so that folds, tests and learners need not know the kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.balance import Balance
from omisig.core.confounders import Confounders
from omisig.core.reuse import OnlyFields, lazy
from omisig.core.splits import CONTROL, assign_folds, subject_codes
from omisig.errors import InputError

FEWEST_SUBJECTS = 3
# So that every inner fold has something to learn from.
_LEAST_WEIGHT = 0.01


class Sizes(NamedTuple):
    """What an interval rests on: numbers of subjects and of pairs, or their weighted equivalents."""

    groups: tuple[float, ...]
    pairs: float


@dataclass(frozen=True, eq=False)
class Outcome(OnlyFields, ABC):
    """The samples' outcomes, and how the samples hang together."""

    kind: ClassVar[str]
    metric: ClassVar[str]
    chance: ClassVar[float]
    """The metric of a score that knows nothing."""
    useful: ClassVar[float]
    """A study has found nothing only if it rules out a metric as high as this."""

    values: np.ndarray
    subjects: Integers | None = None
    """Which samples are not independent: those of one person, or of one family or matched set."""
    confounders: Confounders = field(default_factory=Confounders)
    people: Integers | None = None
    """Whose sample it is, where `subjects` joins several people."""

    @property
    @abstractmethod
    def target(self) -> Floats:
        """What least squares should fit."""

    @abstractmethod
    def weigh(self, subjects: Integers | None) -> Balance:
        """Weights under which the confounders say nothing of the outcome, and a subject counts once."""

    @abstractmethod
    def permuted(self, rng: np.random.Generator, cells: Integers, leanings: Floats) -> Self:
        """Subjects swap outcomes within `cells`, keeping their link to a balance's `leanings`."""

    @abstractmethod
    def measure(self, scores: Floats, weights: Floats, cells: Integers | None = None) -> Floats:
        """The metric for each row of `scores` and of `weights`, from comparisons within `cells`."""

    @abstractmethod
    def interval(
        self, estimate: float, sizes: Sizes, *, cross_validated: bool
    ) -> tuple[float, float]:
        """Of 95%."""

    @abstractmethod
    def calibrate(self, held_out_scores: Floats) -> Callable[[Floats], Floats]:
        """From a score to the answer that users get."""

    def sizes(self, cells: Integers) -> Sizes:
        count = len(self.subject_kinds)
        return Sizes((count,), count * (count - 1) / 2)

    def is_comparable(self, sizes: Sizes) -> bool:
        """Whether the confounders leave enough to compare for any figure to mean something."""
        return True

    def gain_inflation(self, estimate: float) -> float:
        """The variance of one cross-validated model's gain over another, over a bootstrap's."""
        return 1.0

    @property
    def subject_kinds(self) -> Integers:
        """Folds and resamples keep the share of each kind."""
        return np.full(self.codes.max() + 1, CONTROL)

    @property
    def most_folds(self) -> int:
        return len(self.subject_kinds)

    def check_size(self) -> None:
        if self.most_folds < FEWEST_SUBJECTS:
            raise InputError(f"Cross-validation needs at least {FEWEST_SUBJECTS} subjects.")

    def evenly(self, weights: Floats) -> Floats:
        """Each row of `weights`, scaled for fitting so that it sums to one."""
        return weights / weights.sum(-1, keepdims=True)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Integers) -> Self:
        subjects, people = (
            None if one is None else one[rows] for one in (self.subjects, self.people)
        )
        confounders = self.confounders.take(rows)
        return type(self)(self.values[rows], subjects, confounders, people)

    def balanced_for(self, confounders: Confounders) -> Self:
        return replace(self, confounders=confounders)

    @lazy
    def codes(self) -> Integers:
        """Each sample's subject, numbered from 0."""
        return subject_codes(self.subjects, len(self))

    @lazy
    def balance(self) -> Balance:
        return self.weigh(self.subjects)

    @lazy
    def sample_balance(self) -> Balance:
        """However many samples a subject gave."""
        return self.weigh(None)

    @lazy
    def training_weights(self) -> Floats:
        """Under these, a model gains nothing from the confounders."""
        return (
            self.sample_balance.weights + _LEAST_WEIGHT if self.confounders else np.ones(len(self))
        )

    def assign_folds(self, n_folds: int, rng: np.random.Generator) -> Integers:
        strata = self.confounders.strata if self.confounders else None
        return assign_folds(self.subject_kinds, self.codes, n_folds, rng, strata)

    def inner_folds(self, rng: np.random.Generator, n_folds: int = 5) -> Mask:
        """Folds by samples: who is held out. Empty when there are too few subjects for two."""
        n_folds = min(n_folds, self.most_folds)
        if n_folds < 2:
            return np.zeros((0, len(self)), dtype=bool)
        folds = assign_folds(self.subject_kinds, self.codes, n_folds, rng)
        return folds == np.arange(n_folds)[:, None]
