"""An outcome's metric from out-of-fold scores. Each subject counts once, and like meets like."""

from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats, mean_of_known
from omisig.evaluation.folds import Plan


class Estimate(NamedTuple):
    """NaN if the confounders leave nothing to compare."""

    value: float
    interval: tuple[float, float]


def by_fold(plan: Plan, scores: Floats) -> Floats:
    """Repeats by folds, from scores that are repeats by samples."""
    in_fold = plan.assignment[:, None, :] == np.arange(plan.n_folds)[:, None]
    repeats = zip(scores, in_fold * plan.outcome.balance.pair_weights, plan.cells, strict=True)
    return np.vstack([plan.outcome.measure(row[None], *pairs) for row, *pairs in repeats])


def by_repeat(plan: Plan, scores: Floats) -> Floats:
    """With confounders, a fold counts by the comparable pairs that it holds."""
    if plan.outcome.fold_by_fold and not plan.confounders:
        return mean_of_known(by_fold(plan, scores), axis=1)
    return plan.outcome.measure(scores, plan.outcome.balance.pair_weights[None], plan.cells)[:, 0]


def measure(plan: Plan, scores: Floats) -> float:
    return float(mean_of_known(by_repeat(plan, scores))) if plan.comparable else np.nan


def estimate(plan: Plan, scores: Floats, *, cross_validated: bool = True) -> Estimate:
    value = measure(plan, scores)
    return Estimate(
        value, plan.outcome.interval(value, plan.sizes, cross_validated=cross_validated)
    )
