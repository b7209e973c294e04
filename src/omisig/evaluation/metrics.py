"""Performance figures from out-of-fold scores. Each subject counts once, and like meets like."""

from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.auc import roc_aucs
from omisig.evaluation.folds import Plan
from omisig.evaluation.intervals import cross_validated_interval


@dataclass(frozen=True)
class Performance:
    auc: float
    auc_interval: tuple[float, float]
    accuracy: float
    balanced_accuracy: float
    sensitivity: float
    specificity: float


def fold_aucs(plan: Plan, scores: Floats) -> Floats:
    """Repeats by folds, from scores that are repeats by samples."""
    in_fold = plan.assignment[:, None, :] == np.arange(plan.n_folds)[:, None]
    repeats = zip(scores, in_fold * plan.balance.pair_weights, plan.cells, strict=True)
    return np.vstack([roc_aucs(plan.is_case, row[None], *pairs) for row, *pairs in repeats])


def repeat_aucs(plan: Plan, scores: Floats) -> Floats:
    """One for each repeat. With confounders, a fold counts by the comparable pairs that it holds."""
    if not plan.confounders:
        return np.nanmean(fold_aucs(plan, scores), axis=1)
    return roc_aucs(plan.is_case, scores, plan.balance.pair_weights[None], plan.cells)[:, 0]


def mean_auc(plan: Plan, scores: Floats) -> float:
    """NaN if the groups cannot be compared."""
    return float(np.nanmean(repeat_aucs(plan, scores))) if plan.comparable else np.nan


def rates(is_case: Mask, called_case: Floats, weights: Floats) -> dict[str, float]:
    """`called_case` is, for each sample, the share of its predictions that say case."""
    right = np.where(is_case, called_case, 1 - called_case)
    sensitivity = float(np.average(right[is_case], weights=weights[is_case]))
    specificity = float(np.average(right[~is_case], weights=weights[~is_case]))
    return {
        "accuracy": float(np.average(right, weights=weights)),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
    }


def performance(plan: Plan, scores: Floats) -> Performance:
    """`scores` is repeats by samples. A last axis of models gives their average performance."""
    models = np.moveaxis(np.atleast_3d(scores), 2, 0)
    auc = float(np.mean([mean_auc(plan, model) for model in models]))
    interval = cross_validated_interval(auc, plan.sizes)
    called_case = (models > 0).mean(axis=(0, 1)) * (1 if plan.comparable else np.nan)
    return Performance(auc, interval, **rates(plan.is_case, called_case, plan.weights))
