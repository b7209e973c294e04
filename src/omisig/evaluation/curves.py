"""Curves for the report. Each pools the folds of a repeat, and averages the repeats."""

import numpy as np
import pandas as pd
from sklearn import metrics

from omisig.core.arrays import Floats
from omisig.evaluation.folds import Plan
from omisig.outcomes import TwoGroups

_GRID = np.linspace(0, 1, 201)


def roc_curve(plan: Plan[TwoGroups], scores: Floats) -> pd.DataFrame:
    curves = [
        metrics.roc_curve(plan.outcome.is_case, one, sample_weight=plan.weights) for one in scores
    ]
    sensitivity = np.mean([np.interp(_GRID, false, true) for false, true, _ in curves], axis=0)
    return pd.DataFrame(
        {"false_positive_rate": np.r_[0, _GRID], "sensitivity": np.r_[0, sensitivity]}
    )


def precision_recall_curve(plan: Plan[TwoGroups], scores: Floats) -> pd.DataFrame:
    """The precision at the first threshold that reaches each recall."""
    precisions = []
    for one in scores:
        precision, recall, _ = metrics.precision_recall_curve(
            plan.outcome.is_case, one, sample_weight=plan.weights
        )
        precisions.append(precision[::-1][np.searchsorted(recall[::-1], _GRID[1:] - 1e-9)])
    return pd.DataFrame({"recall": _GRID[1:], "precision": np.mean(precisions, axis=0)})
