"""Resampling subjects in out-of-fold scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.auc import roc_aucs
from omisig.core.splits import count_subjects, subject_codes, subject_kinds
from omisig.evaluation.folds import RESAMPLING, Plan
from omisig.evaluation.intervals import Z_95, cross_validated_interval, inflation
from omisig.evaluation.metrics import fold_aucs

_DRAWS = 500


@dataclass(frozen=True)
class Choice:
    position: int
    auc: float
    """Optimistic, because it is the best of several."""
    corrected_auc: float
    corrected_interval: tuple[float, float]


def bootstrap_counts(plan: Plan) -> Floats:
    """Draws by samples: how often each sample's subject is drawn, within its own group."""
    rng, subjects = plan.stream(RESAMPLING), subject_codes(plan.subjects, len(plan.is_case))
    kinds = subject_kinds(plan.is_case, subjects)
    counts = np.zeros((_DRAWS, len(kinds)))
    for kind, size in zip(*np.unique(kinds, return_counts=True), strict=True):
        counts[:, kinds == kind] = rng.multinomial(size, np.full(size, 1 / size), _DRAWS)
    return counts[:, subjects]


def pooled_aucs(plan: Plan, scores: Floats, counts: Floats) -> Floats:
    """For each draw, the mean over repeats of the AUC of all folds' scores together."""
    return roc_aucs(plan.is_case, scores, counts * plan.weights).mean(axis=0)


def _highest(aucs: Floats) -> Integers:
    return aucs.argmax(axis=0)


def correct_for_choice(
    plan: Plan, scores: list[Floats], choose: Callable[[Floats], Integers] = _highest
) -> Choice:
    """One configuration, corrected for having been picked (BBC-CV, Tsamardinos et al., 2018).

    Each draw of subjects makes its own choice, which is then scored on the subjects not drawn.
    `choose` takes AUCs as configurations by draws.
    """
    aucs = np.array([fold_aucs(plan, one).mean() for one in scores])
    position, counts = int(choose(aucs[:, None])[0]), bootstrap_counts(plan)
    picks = choose(np.array([pooled_aucs(plan, one, counts) for one in scores]))
    left_out = np.concatenate(
        [pooled_aucs(plan, scores[pick], 1.0 * (counts[picks == pick] == 0)) for pick in set(picks)]
    )
    corrected = float(min(np.nanmean(left_out), aucs[position]))
    # Percentiles collapse near an AUC of 1, so the interval is never narrower than one model's.
    low, high = cross_validated_interval(corrected, *count_subjects(plan.is_case, plan.subjects))
    lower, upper = map(float, np.nanpercentile(left_out, [2.5, 97.5]))
    return Choice(position, float(aucs[position]), corrected, (min(low, lower), max(high, upper)))


def paired_gain(plan: Plan, scores: Floats, baseline: Floats) -> tuple[float, float, float]:
    """The gain in AUC over a baseline on the same folds and subjects, and its 95% interval."""
    ours, theirs = (float(np.nanmean(fold_aucs(plan, one))) for one in (scores, baseline))
    counts = bootstrap_counts(plan)
    differences = pooled_aucs(plan, scores, counts) - pooled_aucs(plan, baseline, counts)
    # The bootstrap holds both fits fixed, and their luck does not cancel as that of subjects does.
    margin = Z_95 * float(np.nanstd(differences)) * (2 * inflation(min(ours, theirs))) ** 0.5
    return ours - theirs, ours - theirs - margin, ours - theirs + margin
