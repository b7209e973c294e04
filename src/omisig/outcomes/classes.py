"""Three or more classes, scored by the mean AUC of each against each other (Hand and Till, 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, log_softmax, softmax

from omisig.core.arrays import Floats, Integers, mean_of_known
from omisig.core.balance import Balance
from omisig.core.exchange import means_by
from omisig.core.splits import subject_weights
from omisig.errors import InputError
from omisig.operations import Scorer
from omisig.operations.answers import ClassCalibration
from omisig.operations.scorers import Joined
from omisig.outcomes.base import FEWEST_SUBJECTS, Outcome, Sizes
from omisig.outcomes.calibration import likely_slope
from omisig.outcomes.ranked import RankedOutcome
from omisig.outcomes.two_groups import TwoGroups


class Pair(NamedTuple):
    first: int
    second: int
    rows: Integers
    groups: TwoGroups
    """Of those rows, with the first class as cases."""

    def sides(self, scores: Floats) -> tuple[Floats, Floats]:
        """Two scores for its rows, one from each class's probability. Its AUC is the mean of theirs."""
        shares = log_softmax(scores[:, self.rows], axis=-1)
        return shares[..., self.first], -shares[..., self.second]

    def measure(self, scores: Floats, weights: Floats, cells: Integers | None) -> Floats:
        weights = weights[:, self.rows] * self.groups.balance.pair_weights
        cells = None if cells is None else cells[..., self.rows]
        return np.mean(
            [self.groups.measure(one, weights, cells) for one in self.sides(scores)], axis=0
        )


@dataclass(frozen=True, eq=False)
class Classes(RankedOutcome):
    """`values` is each sample's place in `names`. A sample has a score for each class."""

    kind, metric, useful = "classes", "auc", 0.7
    has_groups = True

    names: tuple[str, ...] = ()

    @property
    def categories(self) -> Integers:
        return self.values

    @property
    def terms(self) -> Floats:
        return np.eye(len(self.names))[self.values]

    @property
    def target(self) -> Floats:
        return 2 * (self.terms - 1 / len(self.names))

    def _against_the_rest(self, number: int) -> TwoGroups:
        return TwoGroups(self.values == number, self.subjects, self.confounders, self.people)

    @cached_property
    def questions(self) -> tuple[Outcome, ...]:
        return tuple(map(self._against_the_rest, range(len(self.names))))

    @cached_property
    def pairs(self) -> list[Pair]:
        pairs = []
        for first, second in combinations(range(len(self.names)), 2):
            rows = np.flatnonzero((self.values == first) | (self.values == second))
            pairs.append(Pair(first, second, rows, self._against_the_rest(first).take(rows)))
        return pairs

    def scorer(self, scorers: Sequence[Scorer]) -> Scorer:
        return Joined(tuple(scorers), 1.0, 0.0)

    @cached_property
    def counts(self) -> Integers:
        """How many subjects have a sample of each class."""
        return np.array(
            [len(set(self.codes[self.values == one])) for one in range(len(self.names))]
        )

    @cached_property
    def subject_kinds(self) -> Integers:
        """Their rarest class."""
        has = means_by(self.codes, self.terms) > 0
        return np.where(has, self.counts, np.inf).argmin(axis=1)

    @property
    def most_folds(self) -> int:
        return int(self.counts.min())

    def check_size(self) -> None:
        if self.most_folds < FEWEST_SUBJECTS:
            raise InputError(
                f"Cross-validation needs at least {FEWEST_SUBJECTS} subjects or sets in each class, and "
                f"{self.names[self.counts.argmin()]!r} has {self.most_folds}. Leave that class out."
            )

    def evenly(self, weights: Floats) -> Floats:
        return weights / (weights @ self.terms)[..., self.values] / len(self.names)

    def weigh(self, subjects: Integers | None) -> Balance:
        """Overlap weights for several groups (Li and Li, 2019). Each pair's AUC uses its own."""
        once, everyone = subject_weights(self.values, subjects), np.ones(len(self))
        if not self.confounders:
            return Balance(np.zeros(self.terms.shape), once, everyone, len(self))
        leanings = log_expit(np.column_stack([one.balance.leanings for one in self.questions]))
        weights = once * softmax(-leanings, axis=1)[np.arange(len(self)), self.values] + 1e-12
        weights *= (once @ self.terms / (weights @ self.terms).clip(1e-300))[self.values]
        return Balance(leanings, weights, everyone, len(self))

    def likelihood(self, leanings: Floats) -> tuple[Floats, Floats]:
        return leanings, self.terms

    def measure(self, scores: Floats, weights: Floats, cells: Integers | None = None) -> Floats:
        return mean_of_known(
            np.array([pair.measure(scores, weights, cells) for pair in self.pairs])
        )

    def sizes(self, cells: Integers) -> Sizes:
        """As if the pairs that share a class erred together, which they do at most."""
        own = [pair.groups.sizes(cells[:, pair.rows]) for pair in self.pairs]
        errors = np.zeros(len(self.names))
        for pair, sizes in zip(self.pairs, own, strict=True):
            errors[[pair.first, pair.second]] += np.maximum(sizes.groups, 1e-9) ** -0.5 / len(own)
        pairs = len(own) ** 2 / sum(1 / max(sizes.pairs, 1e-9) for sizes in own)
        return Sizes(tuple(errors**-2), pairs, tuple(own))

    def is_comparable(self, sizes: Sizes) -> bool:
        own = zip(self.pairs, sizes.parts, strict=True)
        return all(pair.groups.is_comparable(part) for pair, part in own)

    def p_value(self, values: Floats) -> float:
        return min(1.0, len(self.names) * min(one.p_value(values) for one in self.questions))

    def calibrate(self, held_out_scores: Floats) -> ClassCalibration:
        shares = self.counts / self.counts.sum()
        scores = held_out_scores - held_out_scores.mean(axis=1, keepdims=True)

        def losses(slopes: Floats) -> Floats:
            logs = log_softmax(np.log(shares) + slopes[:, None, None] * scores, axis=2)
            return -logs[:, np.arange(len(self)), self.values] @ self.balance.weights

        return ClassCalibration(shares, likely_slope(scores, losses))
