"""The time to an event, scored by Harrell's C."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.balance import Balance
from omisig.core.confounders import Confounders
from omisig.core.splits import subject_weights
from omisig.core.survival import RiskSets
from omisig.errors import InputError
from omisig.operations.answers import Risk
from omisig.outcomes.base import Sizes
from omisig.outcomes.ranked import RankedOutcome

FEWEST_EVENTS = 10
RISK_GROUPS = ("low", "middle", "high")
# They keep the fits finite: the confounders', and that of the standardised score.
_RIDGE, _SCORE_RIDGE, _LEAST_SLOPE = 0.05, 1.0, 0.01
_LEAST_SIZE, _MOST_LEFT_TO_CONFOUNDERS = 2.5, 0.65


@dataclass(frozen=True, eq=False)
class Survival(RankedOutcome):
    """`values` has two columns: the time, and 1 if it ended in the event. A higher score is riskier."""

    kind, metric, useful = "survival", "c_index", 0.65

    horizon: float = np.nan
    """The time up to which risks are given."""

    @classmethod
    def of(cls, time: Floats, event: Mask, horizon: float | None = None) -> Survival:
        """The horizon defaults to a round time by which half of the events had happened."""
        middle = np.median(time[event]) if event.any() else time.max(initial=1)
        return cls(
            np.column_stack([time, 1.0 * event]), horizon=horizon or _round_time(float(middle))
        )

    @property
    def time(self) -> Floats:
        return self.values[:, 0]

    @property
    def event(self) -> Mask:
        return self.values[:, 1] > 0

    def _risk_sets(self, ending: Mask) -> RiskSets:
        strata = self.confounders.strata if self.confounders else None
        once = subject_weights(self.categories, self.subjects)
        return RiskSets.of(self.time, ending, once, strata)

    @cached_property
    def risk_sets(self) -> RiskSets:
        """With each subject counting once, within the confounders' strata."""
        return self._risk_sets(self.event)

    def _by_confounders(self, risk_sets: RiskSets) -> Floats:
        if not (self.confounders and self.confounders.terms.size):
            return np.zeros(len(self))
        return self.confounders.terms @ risk_sets.cox(self.confounders.terms, _RIDGE)

    @cached_property
    def log_hazards(self) -> Floats:
        """From the confounders alone."""
        return self._by_confounders(self.risk_sets)

    @cached_property
    def excess_events(self) -> Floats:
        """Observed less expected, given the follow-up and the confounders: the martingale residuals."""
        expected = self.risk_sets.cumulative_hazard(self.log_hazards) * np.exp(self.log_hazards)
        return self.event - expected

    @cached_property
    def target(self) -> Floats:
        """The deviance residuals, which are the excess events made about symmetric."""
        excess = self.excess_events
        logs = np.log(np.where(self.event, 1 - excess, 1).clip(1e-12))
        residuals = np.sign(excess) * np.sqrt(np.maximum(-2 * (excess + logs), 0))
        return (residuals - residuals.mean()) / (residuals.std() or 1)

    @cached_property
    def subject_kinds(self) -> Integers:
        return (np.bincount(self.codes, self.event) > 0).astype(int)

    @property
    def n_events(self) -> int:
        return int(self.subject_kinds.sum())

    @property
    def tally(self) -> dict[str, int]:
        return super().tally | {"events": self.n_events}

    @property
    def most_folds(self) -> int:
        """A fold needs an event and someone who outlives it, so it gets two events."""
        return self.n_events // 2

    def check_size(self) -> None:
        if self.n_events < FEWEST_EVENTS:
            raise InputError(
                f"Predicting a time needs at least {FEWEST_EVENTS} subjects or sets with the event, and "
                f"there are {self.n_events}."
            )

    def weigh(self, subjects: Integers | None) -> Balance:
        """The weights that balance the confounders belong to pairs, so `measure` applies them."""
        once = subject_weights(self.categories, subjects)
        # Leaving the study can go with the confounders too.
        of_leaving = self._by_confounders(self._risk_sets(~self.event))
        return Balance(np.column_stack([self.log_hazards, of_leaving]), once, once, len(self))

    def likelihood(self, leanings: Floats) -> tuple[Floats, Floats]:
        pulls, traits = [], []
        for ending, logs in zip((self.event, ~self.event), leanings.T, strict=True):
            pulls += [logs, -np.exp(logs)]
            traits += [1.0 * ending, self._risk_sets(ending).cumulative_hazard(logs)]
        return np.column_stack(pulls), np.column_stack(traits)

    def measure(self, scores: Floats, weights: Floats, cells: Integers | None = None) -> Floats:
        each_row = np.broadcast_to(0 if cells is None else cells, scores.shape)
        return np.array(
            [
                RiskSets.of(self.time, self.event, strata=own).concordance(
                    row, weights, self.log_hazards
                )
                for row, own in zip(scores, each_row, strict=True)
            ]
        )

    def sizes(self, cells: Integers) -> Sizes:
        """A subject sways C as far as it is first in more pairs than it is second, or in fewer."""
        by_repeat = (RiskSets.of(self.time, self.event, self.balance.weights, one) for one in cells)
        first, second, squares = np.mean(
            [one.pair_totals(self.log_hazards) for one in by_repeat], 0
        )
        if not (total := first.sum()):
            return Sizes((0.0,), 0.0)
        sway = np.bincount(self.codes, first - second) / total
        return Sizes((float(1 / max(sway @ sway, 1 / len(sway))),), float(total**2 / squares.sum()))

    def is_comparable(self, sizes: Sizes) -> bool:
        if not (sizes.pairs and self.confounders):
            return bool(sizes.pairs)
        plain = self.balanced_for(Confounders()).sizes(np.zeros((1, len(self)), int))
        # Where the confounders all but fix the order, weights cannot undo it.
        leanings, weights = self.log_hazards.round(9)[None], self.balance.weights[None]
        left = self.measure(leanings, weights, self.confounders.strata)[0, 0]
        is_enough = sizes.groups[0] >= min(_LEAST_SIZE, plain.groups[0] / 2)
        return bool(is_enough and left <= _MOST_LEFT_TO_CONFOUNDERS)

    def calibrate(self, held_out_scores: Floats) -> Risk:
        centre, spread = float(held_out_scores.mean()), float(held_out_scores.std()) or 1.0
        standardised = (held_out_scores - centre) / spread
        terms = np.column_stack(
            [standardised, *([self.confounders.terms] if self.confounders else [])]
        )
        slope = max(float(self.risk_sets.cox(terms, _SCORE_RIDGE)[0]), _LEAST_SLOPE)
        everyone = RiskSets.of(self.time, self.event, self.balance.weights)
        hazard = everyone.cumulative_hazard(slope * standardised)
        times, first = np.unique(self.time[self.event], return_index=True)
        cuts = np.quantile(held_out_scores, np.arange(1, len(RISK_GROUPS)) / len(RISK_GROUPS))
        return Risk(
            slope / spread,
            centre,
            times,
            hazard[self.event][first],
            float(self.time.max()),
            self.horizon,
            cuts,
        )


def _round_time(time: float) -> float:
    return float(f"{time:.2g}") or 1.0
