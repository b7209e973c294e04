"""How often a model's calls of case and control are right."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from omisig.core.arrays import Floats
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import measure
from omisig.outcomes import TwoGroups


@dataclass(frozen=True)
class Performance:
    auc: float
    auc_interval: tuple[float, float]
    accuracy: float
    balanced_accuracy: float
    sensitivity: float
    specificity: float

    @property
    def rates(self) -> dict[str, Any]:
        names = ("accuracy", "balanced_accuracy", "sensitivity", "specificity")
        return {name: getattr(self, name) for name in names}


def performance(
    plan: Plan[TwoGroups],
    scores: Floats,
    margins: Floats | None = None,
    *,
    cross_validated: bool = True,
) -> Performance:
    """`scores` is repeats by samples. A last axis of models gives their average performance.

    A sample is called a case where its margin, or else its score, is above zero.
    """
    is_case, weights = plan.outcome.is_case, plan.weights
    by_model = np.moveaxis(np.atleast_3d(scores), 2, 0)
    auc = float(np.mean([measure(plan, one) for one in by_model]))
    called_case = ((by_model if margins is None else margins[None]) > 0).mean(axis=(0, 1))
    right = np.where(is_case, called_case, 1 - called_case) * (1 if plan.comparable else np.nan)
    sensitivity, specificity = (
        float(np.average(right[side], weights=weights[side])) for side in (is_case, ~is_case)
    )
    return Performance(
        auc,
        plan.outcome.interval(auc, plan.sizes, cross_validated=cross_validated),
        accuracy=float(np.average(right, weights=weights)),
        balanced_accuracy=(sensitivity + specificity) / 2,
        sensitivity=sensitivity,
        specificity=specificity,
    )
