"""How often a model's calls of case and control are right."""

from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import estimate
from omisig.outcomes import TwoGroups


@dataclass(frozen=True)
class Performance:
    auc: float
    auc_interval: tuple[float, float]
    accuracy: float
    balanced_accuracy: float
    sensitivity: float
    specificity: float


def performance(
    plan: Plan[TwoGroups], scores: Floats, *, cross_validated: bool = True
) -> Performance:
    """`scores` is repeats by samples. A last axis of models gives their average performance."""
    is_case, weights = plan.outcome.is_case, plan.weights
    called_case = (np.moveaxis(np.atleast_3d(scores), 2, 0) > 0).mean(axis=(0, 1))
    right = np.where(is_case, called_case, 1 - called_case) * (1 if plan.comparable else np.nan)
    sensitivity, specificity = (
        float(np.average(right[side], weights=weights[side])) for side in (is_case, ~is_case)
    )
    return Performance(
        *estimate(plan, scores, cross_validated=cross_validated),
        accuracy=float(np.average(right, weights=weights)),
        balanced_accuracy=(sensitivity + specificity) / 2,
        sensitivity=sensitivity,
        specificity=specificity,
    )
