"""Resampling subjects in out-of-fold scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers, mean_of_known
from omisig.evaluation.folds import RESAMPLING, Plan
from omisig.evaluation.metrics import measure
from omisig.outcomes.auc_intervals import Z_95

_DRAWS = 500


@dataclass(frozen=True)
class Choice:
    position: int
    own: float = np.nan
    """Its metric, which is optimistic because it is the best of several."""
    corrected: float = np.nan
    corrected_interval: tuple[float, float] = (np.nan, np.nan)


def bootstrap_counts(plan: Plan) -> Floats:
    """Draws by samples: how often each sample's subject is drawn, within its own kind."""
    rng, kinds = plan.stream(RESAMPLING), plan.outcome.subject_kinds
    counts = np.zeros((_DRAWS, len(kinds)))
    for kind, size in zip(*np.unique(kinds, return_counts=True), strict=True):
        counts[:, kinds == kind] = rng.multinomial(size, np.full(size, 1 / size), _DRAWS)
    return counts[:, plan.outcome.codes]


def pooled(plan: Plan, scores: Floats, counts: Floats) -> Floats:
    """For each draw, the mean over repeats of the metric of all folds' scores together.

    With confounders, pairs stay within folds: across them, a stratum's own pairs are biased. So do
    those of times, whose number grows with the square of the samples'.
    """
    within_folds = plan.confounders or not plan.outcome.has_groups
    weights = counts * plan.outcome.balance.pair_weights
    return mean_of_known(
        plan.outcome.measure(scores, weights, plan.cells if within_folds else None)
    )


def _highest(values: Floats) -> Integers:
    return values.argmax(axis=0)


def correct_for_choice(
    plan: Plan, scores: list[Floats], choose: Callable[[Floats], Integers] = _highest
) -> Choice:
    """One configuration, corrected for having been picked (BBC-CV, Tsamardinos et al., 2018).

    Each draw of subjects makes its own choice, which is then scored on the subjects not drawn.
    `choose` takes the metric as configurations by draws.
    """
    if not plan.comparable:
        return Choice(correct_for_choice(plan.unbalanced, scores, choose).position)
    values = np.array([measure(plan, one) for one in scores])
    position, counts = int(choose(values[:, None])[0]), bootstrap_counts(plan)
    picks = choose(np.array([pooled(plan, one, counts) for one in scores]))
    left_out = np.concatenate(
        [pooled(plan, scores[pick], 1.0 * (counts[picks == pick] == 0)) for pick in set(picks)]
    )
    corrected = float(min(np.nanmean(left_out), values[position]))
    # Percentiles collapse near a perfect score, so the interval is never narrower than one model's.
    low, high = plan.outcome.interval(corrected, plan.sizes, cross_validated=True)
    lower, upper = map(float, np.nanpercentile(left_out, [2.5, 97.5]))
    return Choice(position, float(values[position]), corrected, (min(low, lower), max(high, upper)))


def paired_gain(plan: Plan, scores: Floats, baseline: Floats) -> tuple[float, float, float]:
    """The gain over a baseline on the same folds and subjects, and its 95% interval."""
    if not plan.comparable:
        return np.nan, np.nan, np.nan
    ours, theirs, counts = measure(plan, scores), measure(plan, baseline), bootstrap_counts(plan)
    differences = pooled(plan, scores, counts) - pooled(plan, baseline, counts)
    inflation = plan.outcome.gain_inflation(min(ours, theirs))
    margin = Z_95 * float(np.nanstd(differences)) * inflation**0.5
    return ours - theirs, ours - theirs - margin, ours - theirs + margin
