"""Curves for the report."""

import numpy as np
import pandas as pd
from sklearn import metrics

from omisig.core.arrays import Floats
from omisig.evaluation.folds import Plan

_GRID = np.linspace(0, 1, 101)


def roc_curve(plan: Plan, scores: Floats) -> pd.DataFrame:
    """The folds' curves, averaged vertically, so that its area is the mean fold AUC."""
    weights, curves = plan.weights, []
    for fold in plan.folds:
        false, true, _ = metrics.roc_curve(
            plan.is_case[fold.test],
            scores[fold.repeat, fold.test],
            sample_weight=weights[fold.test],
        )
        curves.append(np.interp(_GRID, false, true))
    return pd.DataFrame(
        {"false_positive_rate": np.r_[0, _GRID], "sensitivity": np.r_[0, np.mean(curves, axis=0)]}
    )


def precision_recall_curve(roc: pd.DataFrame, prevalence: float) -> pd.DataFrame:
    """The same averaged curve, in other terms."""
    recall = _GRID[1:]
    distinct = roc.drop_duplicates("sensitivity")
    false = np.interp(recall, distinct["sensitivity"], distinct["false_positive_rate"])
    precision = prevalence * recall / (prevalence * recall + (1 - prevalence) * false)
    return pd.DataFrame({"recall": recall, "precision": precision})
