"""What every kind of outcome must answer, so that folds, tests and learners need not know the kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import betainc
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.balance import Balance
from omisig.core.confounders import Confounders
from omisig.core.exchange import donors, means_by, varies_within
from omisig.core.reuse import OnlyFields
from omisig.core.splits import CONTROL, assign_folds, subject_codes
from omisig.errors import InputError
from omisig.operations import Scorer
from omisig.operations.answers import Answering

FEWEST_SUBJECTS = 3
# So that every inner fold has something to learn from.
_LEAST_WEIGHT = 0.01


class Sizes(NamedTuple):
    """What an interval rests on: numbers of subjects and of pairs, or their weighted equivalents."""

    groups: tuple[float, ...]
    pairs: float
    parts: tuple[Sizes, ...] = ()
    """Those of the comparisons that the metric averages."""


@dataclass(frozen=True, eq=False)
class Outcome(OnlyFields, ABC):
    """The samples' outcomes, and how the samples hang together."""

    kind: ClassVar[str]
    metric: ClassVar[str]
    chance: ClassVar[float]
    """The metric of a score that knows nothing."""
    useful: ClassVar[float]
    """A study has found nothing only if it rules out a metric as high as this."""
    fold_by_fold: ClassVar[bool] = True
    """The metric is the mean of the folds' own, and not that of all their scores together."""
    has_groups: ClassVar[bool] = False
    paired_up: ClassVar[bool] = False
    """Folds are dealt so that each kind of subject meets the other within its stratum."""

    values: np.ndarray
    subjects: Integers | None = None
    """Which samples are not independent: those of one person, or of one family or matched set."""
    confounders: Confounders = field(default_factory=Confounders)
    people: Integers | None = None
    """Whose sample it is, where `subjects` joins several people."""

    @property
    @abstractmethod
    def target(self) -> Floats:
        """What least squares should fit: centred, and with an SD of about 1."""

    @abstractmethod
    def weigh(self, subjects: Integers | None) -> Balance:
        """Weights under which the confounders say nothing of the outcome, and a subject counts once."""

    @abstractmethod
    def measure(self, scores: Floats, weights: Floats, cells: Integers | None = None) -> Floats:
        """The metric for each row of `scores` and of `weights`, from comparisons within `cells`."""

    @abstractmethod
    def interval(
        self, estimate: float, sizes: Sizes, *, cross_validated: bool
    ) -> tuple[float, float]:
        """Of 95%."""

    @abstractmethod
    def calibrate(self, held_out_scores: Floats) -> Answering:
        """From a score to the answer that users get."""

    @abstractmethod
    def likelihood(self, leanings: Floats) -> tuple[Floats, Floats]:
        """Two rows for each sample. One's first times another's second is the log likelihood, up to a
        constant, that the one has the other's outcome."""

    def permuted(self, rng: np.random.Generator, cells: Integers, leanings: Floats) -> Self:
        """Subjects swap outcomes within `cells`, keeping their link to a balance's `leanings`.

        Then the people of a set swap, and then a person's own samples.
        """
        (pulls, traits), source = self.likelihood(leanings), np.arange(len(self))
        nested = (self.codes, self.by_person.codes, np.arange(len(self)))
        for units in {one.max(): one for one in nested}.values():
            source = source[donors(rng, units, cells, pulls, traits[source])]
            cells = subject_codes(units * (cells.max() + 1) + cells, len(self))
        return replace(self, values=self.values[source])

    def movable_share(self, cells: Integers) -> float:
        """The share of samples whose outcome a permutation can change."""
        cells = subject_codes(cells, len(self))
        return float(varies_within(cells, self.values)[cells].mean())

    @property
    def questions(self) -> tuple[Outcome, ...]:
        """Outcomes that one score each can answer, and that together make up this one."""
        return (self,)

    def scorer(self, scorers: Sequence[Scorer]) -> Scorer:
        """From one for each question."""
        return scorers[0]

    @property
    def categories(self) -> Integers:
        """Each sample's group or class, from 0."""
        return np.zeros(len(self), int)

    @property
    def terms(self) -> Floats:
        """For a regression of features on the outcome. They include a constant."""
        return np.column_stack([np.ones(len(self)), self.balanced_for(Confounders()).target])

    @property
    def is_upper(self) -> Mask:
        """For a method that needs two sides: the samples with the higher outcomes."""
        ranks = rankdata(self.target)
        return ranks > ranks.mean()

    def p_value(self, values: Floats) -> float:
        """Of a link to one number for each sample, with confounders left aside and gaps left out."""
        known = np.isfinite(values)
        own = self.take(np.flatnonzero(known)).balanced_for(Confounders())
        pairs = np.column_stack([values[known], own.target])
        # Where the outcome changes from visit to visit, a subject's mean would hide that.
        if not varies_within(own.codes, own.values).any():
            pairs = means_by(own.codes, pairs)
        if len(pairs) <= FEWEST_SUBJECTS or not np.ptp(pairs, axis=0).all():
            return 1.0
        explained = min(np.corrcoef(pairs.T)[0, 1] ** 2, 1)
        return float(betainc(len(pairs) / 2 - 1, 0.5, 1 - explained))

    def merit(self, scores: Floats, folds: Mask) -> Floats:
        """For tuning: higher for the better rows of held-out scores, on the scale of `target`."""
        return -((scores - self.target) ** 2).sum(axis=1)

    def like_for_like(self, scores: Floats) -> Floats:
        """Samples by scores, less whatever the metric would take out of them."""
        return scores

    @property
    def tally(self) -> dict[str, int]:
        """How many subjects, in the words that suit the kind."""
        return {"subjects": len(self.subject_kinds)}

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
        return replace(
            self,
            values=self.values[rows],
            subjects=subjects,
            confounders=confounders,
            people=people,
        )

    @property
    def by_person(self) -> Self:
        """For counting, with the people of a set taken apart."""
        return self if self.people is None else replace(self, subjects=self.people, people=None)

    def balanced_for(self, confounders: Confounders) -> Self:
        return replace(self, confounders=confounders)

    @cached_property
    def codes(self) -> Integers:
        """Each sample's subject, numbered from 0."""
        return subject_codes(self.subjects, len(self))

    @cached_property
    def balance(self) -> Balance:
        return self.weigh(self.subjects)

    @cached_property
    def sample_balance(self) -> Balance:
        """However many samples a subject gave."""
        return self.weigh(None)

    @cached_property
    def training_weights(self) -> Floats:
        """Under these, a model gains nothing from the confounders. Without groups, `target` does that."""
        if self.confounders and self.has_groups:
            return self.sample_balance.weights + _LEAST_WEIGHT
        return np.ones(len(self))

    def assign_folds(self, n_folds: int, rng: np.random.Generator) -> Integers:
        strata = self.confounders.strata if self.confounders else None
        return assign_folds(self.subject_kinds, self.codes, n_folds, rng, strata, self.paired_up)

    def inner_folds(self, rng: np.random.Generator, n_folds: int = 5) -> Mask:
        """Folds by samples: who is held out. Empty when there are too few subjects for two."""
        n_folds = min(n_folds, self.most_folds)
        if n_folds < 2:
            return np.zeros((0, len(self)), dtype=bool)
        folds = assign_folds(self.subject_kinds, self.codes, n_folds, rng)
        return folds == np.arange(n_folds)[:, None]
