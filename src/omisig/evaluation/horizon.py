"""How well risks hold: up to the horizon, and in each risk group."""

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats, Integers, mean_of_known
from omisig.core.survival import Curve, kaplan_meier
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Estimate
from omisig.outcomes import Survival, TwoGroups
from omisig.outcomes.survival import RISK_GROUPS

_MOST_BINS, _SUBJECTS_PER_BIN = 5, 30
_MOST_STEPS = 200


def auc_at_horizon(plan: Plan[Survival], scores: Floats, *, cross_validated: bool) -> Estimate:
    """Those with the event by then, against those known to be free of it (Uno et al., 2007).

    An event stands for the others that censoring would have hidden.
    """
    outcome = plan.outcome
    is_case = outcome.event & (outcome.time <= outcome.horizon)
    rows = np.flatnonzero(is_case | (outcome.time > outcome.horizon))
    groups = TwoGroups(is_case, outcome.subjects, outcome.confounders, outcome.people).take(rows)
    own = Plan(groups, plan.assignment[:, rows], plan.seed)
    if not (len(rows) and groups.most_folds and own.comparable):
        return Estimate(np.nan, (np.nan, np.nan))
    followed = kaplan_meier(outcome.time, ~outcome.event, outcome.event).at(outcome.time).survival
    weights = groups.balance.pair_weights / np.where(is_case, followed.clip(1e-6), 1)[rows]
    auc = float(mean_of_known(groups.measure(scores[:, rows], weights[None], own.cells))[0])
    return Estimate(auc, groups.interval(auc, own.sizes, cross_validated=cross_validated))


def _one_each(outcome: Survival) -> Integers:
    """Each subject's earliest sample, which has the longest time."""
    order = np.argsort(-outcome.time, kind="stable")
    return order[np.unique(outcome.by_person.codes[order], return_index=True)[1]]


def _curve(outcome: Survival, rows: Integers) -> Curve:
    return kaplan_meier(outcome.time[rows], outcome.event[rows])


def risk_group_curves(outcome: Survival, groups: Integers) -> pd.DataFrame:
    subjects, parts = _one_each(outcome), []
    for number in np.unique(groups[subjects]):
        curve = pd.DataFrame(_curve(outcome, subjects[groups[subjects] == number])._asdict())
        shown = np.unique(np.linspace(0, len(curve) - 1, _MOST_STEPS).astype(int))
        parts.append(curve.iloc[shown].assign(risk_group=RISK_GROUPS[number]))
    return pd.concat(parts, ignore_index=True)


def calibration_at_horizon(outcome: Survival, risks: Floats) -> pd.DataFrame:
    """Subjects in bins of equal size, by their risk. A bin that no one is followed in is left out."""
    subjects, rows = _one_each(outcome), []
    n_bins = int(np.clip(len(subjects) // _SUBJECTS_PER_BIN, 2, _MOST_BINS))
    for part in np.array_split(subjects[np.argsort(risks[subjects], kind="stable")], n_bins):
        seen = _curve(outcome, part).at(outcome.horizon)
        if outcome.time[part].max() >= outcome.horizon or not seen.survival:
            # Greenwood's band has no width where all or none had the event.
            band = (1 - seen.high, 1 - seen.low) if 0 < seen.survival < 1 else (np.nan, np.nan)
            rows.append((risks[part].mean(), 1 - seen.survival, *band, len(part)))
    return pd.DataFrame(rows, columns=["predicted", "observed", "low", "high", "subjects"])
