"""Resampling subjects in out-of-fold scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.auc import roc_aucs
from omisig.core.splits import subject_codes, subject_kinds
from omisig.evaluation.folds import RESAMPLING, Plan
from omisig.evaluation.intervals import Z_95, cross_validated_interval, inflation
from omisig.evaluation.metrics import mean_auc

_DRAWS = 500


@dataclass(frozen=True)
class Choice:
    position: int
    auc: float = np.nan
    """Optimistic, because it is the best of several."""
    corrected_auc: float = np.nan
    corrected_interval: tuple[float, float] = (np.nan, np.nan)


def bootstrap_counts(plan: Plan) -> Floats:
    """Draws by samples: how often each sample's subject is drawn, within its own group."""
    rng, subjects = plan.stream(RESAMPLING), subject_codes(plan.subjects, len(plan.is_case))
    kinds = subject_kinds(plan.is_case, subjects)
    counts = np.zeros((_DRAWS, len(kinds)))
    for kind, size in zip(*np.unique(kinds, return_counts=True), strict=True):
        counts[:, kinds == kind] = rng.multinomial(size, np.full(size, 1 / size), _DRAWS)
    return counts[:, subjects]


def pooled_aucs(plan: Plan, scores: Floats, counts: Floats) -> Floats:
    """For each draw, the mean over repeats of the AUC of all folds' scores together.

    With confounders, pairs stay within folds: across them, a stratum's own pairs are biased.
    """
    cells = plan.cells if plan.confounders else None
    aucs = roc_aucs(plan.is_case, scores, counts * plan.balance.pair_weights, cells)
    with np.errstate(invalid="ignore"):  # A draw may hold no pair.
        return np.nansum(aucs, axis=0) / np.isfinite(aucs).sum(axis=0)


def _highest(aucs: Floats) -> Integers:
    return aucs.argmax(axis=0)


def correct_for_choice(
    plan: Plan, scores: list[Floats], choose: Callable[[Floats], Integers] = _highest
) -> Choice:
    """One configuration, corrected for having been picked (BBC-CV, Tsamardinos et al., 2018).

    Each draw of subjects makes its own choice, which is then scored on the subjects not drawn.
    `choose` takes AUCs as configurations by draws.
    """
    if not plan.comparable:
        return Choice(correct_for_choice(plan.unbalanced, scores, choose).position)
    aucs = np.array([mean_auc(plan, one) for one in scores])
    position, counts = int(choose(aucs[:, None])[0]), bootstrap_counts(plan)
    picks = choose(np.array([pooled_aucs(plan, one, counts) for one in scores]))
    left_out = np.concatenate(
        [pooled_aucs(plan, scores[pick], 1.0 * (counts[picks == pick] == 0)) for pick in set(picks)]
    )
    corrected = float(min(np.nanmean(left_out), aucs[position]))
    # Percentiles collapse near an AUC of 1, so the interval is never narrower than one model's.
    low, high = cross_validated_interval(corrected, plan.sizes)
    lower, upper = map(float, np.nanpercentile(left_out, [2.5, 97.5]))
    return Choice(position, float(aucs[position]), corrected, (min(low, lower), max(high, upper)))


def paired_gain(plan: Plan, scores: Floats, baseline: Floats) -> tuple[float, float, float]:
    """The gain in AUC over a baseline on the same folds and subjects, and its 95% interval."""
    if not plan.comparable:
        return np.nan, np.nan, np.nan
    ours, theirs = mean_auc(plan, scores), mean_auc(plan, baseline)
    counts = bootstrap_counts(plan)
    differences = pooled_aucs(plan, scores, counts) - pooled_aucs(plan, baseline, counts)
    # The bootstrap holds both fits fixed, and their luck does not cancel as that of subjects does.
    margin = Z_95 * float(np.nanstd(differences)) * (1.8 * inflation(min(ours, theirs))) ** 0.5
    return ours - theirs, ours - theirs - margin, ours - theirs + margin
