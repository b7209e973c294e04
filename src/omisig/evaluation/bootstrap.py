"""Resampling subjects in out-of-fold scores."""

from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.auc import roc_aucs
from omisig.core.splits import count_subjects, subject_codes, subject_kinds
from omisig.evaluation.folds import RESAMPLING, Plan
from omisig.evaluation.intervals import cross_validated_interval
from omisig.evaluation.metrics import fold_aucs

_DRAWS = 500


@dataclass(frozen=True)
class Winner:
    position: int
    auc: float
    """Optimistic, because it is the highest of many."""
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


def pick_winner(plan: Plan, scores: list[Floats]) -> Winner:
    """The best configuration, corrected for having been picked (BBC-CV, Tsamardinos et al., 2018).

    Each draw of subjects picks its own winner, which is then scored on the subjects not drawn.
    """
    aucs = [float(fold_aucs(plan, one).mean()) for one in scores]
    counts = bootstrap_counts(plan)
    picks = np.argmax([pooled_aucs(plan, one, counts) for one in scores], axis=0)
    left_out = np.concatenate(
        [pooled_aucs(plan, scores[pick], 1.0 * (counts[picks == pick] == 0)) for pick in set(picks)]
    )
    corrected = min(float(np.nanmean(left_out)), max(aucs))
    # Percentiles collapse near an AUC of 1, so the interval is never narrower than one model's.
    low, high = cross_validated_interval(corrected, *count_subjects(plan.is_case, plan.subjects))
    lower, upper = map(float, np.nanpercentile(left_out, [2.5, 97.5]))
    return Winner(int(np.argmax(aucs)), max(aucs), corrected, (min(low, lower), max(high, upper)))
