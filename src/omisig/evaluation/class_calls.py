"""Which classes a model tells apart, and which it confuses."""

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Estimate, measure
from omisig.outcomes import Classes


def pair_aucs(plan: Plan[Classes], scores: Floats, *, cross_validated: bool) -> dict[str, Estimate]:
    found, names = {}, plan.outcome.names
    for pair in plan.outcome.pairs:
        own = Plan(pair.groups, plan.assignment[:, pair.rows], plan.seed)
        auc = float(np.mean([measure(own, side) for side in pair.sides(scores)]))
        interval = pair.groups.interval(auc, own.sizes, cross_validated=cross_validated)
        found[f"{names[pair.first]} vs {names[pair.second]}"] = Estimate(auc, interval)
    return found


def confusion(plan: Plan[Classes], scores: Floats) -> pd.DataFrame:
    """For each true class, the share of it that gets each call, over all repeats."""
    names, weighted = plan.outcome.names, plan.outcome.terms.T * plan.weights
    counts = weighted @ np.eye(len(names))[scores.argmax(axis=2)].mean(axis=0)
    columns = {
        "true": np.repeat(names, len(names)),
        "called": np.tile(names, len(names)),
        "subjects": counts.ravel(),
        "share": (counts / counts.sum(axis=1, keepdims=True)).ravel(),
    }
    return pd.DataFrame(columns)
