"""A number, such as a severity score, scored by the share of its variance that is explained."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Integers
from omisig.core.balance import Balance
from omisig.core.exchange import means_by
from omisig.core.splits import subject_weights
from omisig.errors import InputError
from omisig.operations import Scorer
from omisig.operations.answers import PredictionInterval
from omisig.operations.scorers import Joined
from omisig.outcomes.auc_intervals import Z_95
from omisig.outcomes.base import Outcome, Sizes

FEWEST_FOR_A_NUMBER = 10
# What the confounders must leave: this share of the variance, and this many subjects.
_LEAST_SHARE_LEFT, _FEWEST_LEFT = 0.1, 5
_COVERAGE, _BANDS = 0.95, 4
# Even predictions that explain nothing vary, by about this share of the outcome's variance.
_IDLE_VARIANCE = 0.06
# Cross-validation's variance over a test set's, for the reason that the AUC's is larger.
_INFLATION = 2.0


class Continuous(Outcome):
    """Scores are in the outcome's units. With confounders, only what these leave of both counts."""

    kind, metric, chance, useful = "continuous", "r2", 0.0, 0.15
    fold_by_fold = False

    @cached_property
    def deviations(self) -> Floats:
        """From what the confounders alone would predict."""
        return self.like_for_like(self.values[:, None] - self.values.mean())[:, 0]

    @property
    def unit(self) -> float:
        return float(self.deviations.std()) or 1.0

    @cached_property
    def target(self) -> Floats:
        return self.deviations / self.unit

    def like_for_like(self, scores: Floats) -> Floats:
        return self.confounders.unexplained(scores) if self.confounders else scores

    def scorer(self, scorers: Sequence[Scorer]) -> Scorer:
        return Joined(tuple(scorers), self.unit, float(self.values.mean()))

    @cached_property
    def subject_kinds(self) -> Integers:
        """Bands of the outcome."""
        ranks = rankdata(means_by(self.codes, self.values), "min") - 1
        return _BANDS * ranks.astype(int) // len(ranks)

    @property
    def most_folds(self) -> int:
        return len(self.subject_kinds) if len(self) > 2 and np.ptp(self.values) else 0

    def check_size(self) -> None:
        if self.most_folds < FEWEST_FOR_A_NUMBER:
            raise InputError(
                f"Predicting a number needs at least {FEWEST_FOR_A_NUMBER} subjects or sets, and there "
                f"are {self.most_folds}."
            )

    def weigh(self, subjects: Integers | None) -> Balance:
        once = subject_weights(self.categories, subjects)
        expected = self.values - self.deviations if self.confounders else np.zeros(len(self))
        return Balance(expected, once, once, len(self))

    def likelihood(self, leanings: Floats) -> tuple[Floats, Floats]:
        variance = max(float(np.var(self.values - leanings)), 1e-12 * self.unit**2)
        return leanings[:, None] / variance, self.values[:, None]

    def errors(self, scores: Floats) -> Floats:
        """For each row of `scores`."""
        return self.like_for_like((scores - self.values).T).T

    def measure(self, scores: Floats, weights: Floats, cells: Integers | None = None) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):  # A draw may hold one value only.
            means = weights @ self.deviations / weights.sum(axis=1)
            squares = (weights * (self.deviations - means[:, None]) ** 2).sum(axis=1)
            return 1 - self.errors(scores) ** 2 @ weights.T / np.where(squares > 0, squares, np.nan)

    def sizes(self, cells: Integers) -> Sizes:
        """A few extreme values, as a skewed outcome has, carry the variance and count for more."""
        count: float = len(self.subject_kinds)
        if self.confounders:
            count *= 1 - self.confounders.rank / len(self)
        kurtosis = float(np.average(self.target**4, weights=self.balance.weights))
        return Sizes((count / max((kurtosis - 1) / 2, 1),), count)

    def is_comparable(self, sizes: Sizes) -> bool:
        is_left = self.deviations.var() > _LEAST_SHARE_LEFT * self.values.var()
        return bool(is_left and (sizes.pairs >= _FEWEST_LEFT or not self.confounders))

    def interval(
        self, estimate: float, sizes: Sizes, *, cross_validated: bool
    ) -> tuple[float, float]:
        """Every R² that a test of the log of the unexplained share would not reject."""
        if np.isnan(estimate):
            return estimate, estimate
        seen, (size,) = np.log(max(1 - estimate, 1e-12)), sizes.groups

        def excess(true: float) -> float:
            variance = 4 * (_IDLE_VARIANCE - np.expm1(-abs(true))) / size
            return (seen - true) ** 2 - Z_95**2 * variance * (_INFLATION if cross_validated else 1)

        reach = 10 / np.sqrt(size)
        worst, best = brentq(excess, seen, seen + reach), brentq(excess, seen - reach, seen)
        return float(-np.expm1(worst)), float(-np.expm1(best))

    def gain_inflation(self, estimate: float) -> float:
        return 1.8 * _INFLATION

    def calibrate(self, held_out_scores: Floats) -> PredictionInterval:
        """The conformal margin: a new subject's error ranks among the held-out ones at random."""
        errors, count = np.abs(held_out_scores - self.values), len(self.subject_kinds)
        share = min(_COVERAGE * (count + 1) / count, 1)
        margin = np.quantile(errors, share, weights=self.balance.weights, method="inverted_cdf")
        return PredictionInterval(max(float(margin), 1e-9 * self.unit), float(self.values.mean()))
