"""Curves for the report. Each pools the folds of a repeat, and averages the repeats."""

import numpy as np
import pandas as pd
from sklearn import metrics

from omisig.core.arrays import Floats
from omisig.evaluation.folds import Plan
from omisig.outcomes import TwoGroups
from omisig.outcomes.auc_intervals import wilson

_GRID = np.linspace(0, 1, 201)


def roc_curve(plan: Plan[TwoGroups], scores: Floats, answers: Floats | None = None) -> pd.DataFrame:
    """With `answers`, also the probability that cuts off at each point, and a 95% band."""
    curves = [
        metrics.roc_curve(plan.outcome.is_case, one, sample_weight=plan.weights) for one in scores
    ]
    sensitivity = np.mean([np.interp(_GRID, false, true) for false, true, _ in curves], axis=0)
    columns = {"false_positive_rate": _GRID, "sensitivity": sensitivity}
    if answers is not None:
        is_control = ~plan.outcome.is_case
        weights = np.broadcast_to(plan.weights[is_control], answers[:, is_control].shape)
        columns["cut_off"] = np.quantile(
            answers[:, is_control], 1 - _GRID, weights=weights, method="inverted_cdf"
        )
        columns["low"], columns["high"] = _band(plan, sensitivity)
    curve = pd.DataFrame(columns)
    return pd.concat([curve[:1].assign(sensitivity=0.0), curve], ignore_index=True)


def _band(plan: Plan[TwoGroups], sensitivity: Floats) -> tuple[Floats, Floats]:
    """The curve, moved as far as both rates' errors go together (the square root of their squares)."""
    cases, controls = plan.sizes.groups
    ends = []
    for side in (0, 1):
        of_cases = wilson(sensitivity, cases)[side] - sensitivity
        of_controls = np.interp(wilson(_GRID, controls)[side], _GRID, sensitivity) - sensitivity
        ends.append(sensitivity + (2 * side - 1) * np.hypot(of_cases, of_controls))
    return np.minimum.accumulate(ends[0].clip(0)[::-1])[::-1], np.maximum.accumulate(
        ends[1].clip(max=1)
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
