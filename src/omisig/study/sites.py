"""Each site, scored by a model of the other sites."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from omisig.core.splits import count_subjects
from omisig.errors import listing
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.intervals import independent_interval
from omisig.evaluation.metrics import mean_auc
from omisig.evaluation.runner import Runner
from omisig.recipes import build
from omisig.settings import Recipe
from omisig.study.data import StudyData

_COLUMNS = ["site", "cases", "controls", "auc", "auc_low", "auc_high"]
# A site of at least this many a group has failed if it scores no higher than this.
_TELLING_SIZE, _AS_CHANCE = 8, 0.55


def leave_one_site_out(
    data: StudyData, column: str, recipe: Recipe, headline: Evaluation, runner: Runner
) -> pd.DataFrame:
    """A site that lacks a group has no AUC. One that fails is added to the warnings."""
    names, sites = np.unique(data.batches[column], return_inverse=True)
    plan = replace(headline.plan, assignment=sites[None])
    is_case, subjects = plan.is_case, plan.subjects
    if subjects is not None and len(set(zip(subjects, sites, strict=True))) > len(set(subjects)):
        data.log.notes.append(f"No {column!r} was left out, since some subjects were at several.")
        return pd.DataFrame(columns=_COLUMNS)
    if sole := [name for name in names if len(set(is_case[names[sites] != name])) < 2]:
        data.log.warnings.append(
            f"Site {listing(sole)} holds a whole group, so it cannot be left out."
        )
        return pd.DataFrame(columns=_COLUMNS)
    candidates = [Candidate(partial(build, recipe))]
    (outcome,) = cross_validate(data.matrix, plan, candidates, runner, "Leaving out each site")
    rows = []
    for name, fold in zip(names, plan.folds, strict=True):
        own = replace(plan.among(fold.test), assignment=np.zeros((1, len(fold.test)), int))
        counts = count_subjects(own.is_case, own.subjects)
        auc = mean_auc(own, outcome.scores[:, fold.test]) if min(counts) else np.nan
        interval = (auc, auc) if np.isnan(auc) else independent_interval(auc, own.sizes)
        rows.append((str(name), *counts, auc, *interval))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    clearly_lower = (table["auc_low"] <= 0.5) & (table["auc_high"] < headline.auc)
    is_large = table[["cases", "controls"]].min(axis=1) >= _TELLING_SIZE
    failed = table[clearly_lower | (is_large & (table["auc"] <= _AS_CHANCE))]
    if len(failed) and headline.auc_interval[0] > 0.5:
        each = ", ".join(f"{row.site!r} (AUC {row.auc:.2f})" for row in failed.itertuples())
        data.log.warnings.append(
            f"A model trained on the other sites fails at site {each}, so it may fail at a new one."
        )
    return table
