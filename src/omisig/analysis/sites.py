"""Each site, scored by a model of the other sites."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from omisig.dataset.selection import Dataset
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.folds import plan_one_test
from omisig.evaluation.metrics import estimate
from omisig.execution.runner import Runner
from omisig.findings import Finding, note, warning
from omisig.recipes import build
from omisig.results.tables import ABSENT
from omisig.settings import Recipe

_COLUMNS = ["site", "cases", "controls", "auc", "auc_low", "auc_high"]
# A site of at least this many a group has failed if it scores no higher than this.
_TELLING_SIZE, _AS_CHANCE = 8, 0.55


def leave_one_site_out(
    data: Dataset, recipe: Recipe, headline: Evaluation, runner: Runner
) -> tuple[pd.DataFrame, list[Finding]]:
    """A site that lacks a group has no AUC."""
    column, groups, impossible = data.columns.site, data.outcome, pd.DataFrame(columns=_COLUMNS)
    if column is None or column not in data.batches:
        return ABSENT, []
    names, sites = np.unique(data.batches[column], return_inverse=True)
    if len(set(zip(groups.codes, sites, strict=True))) > len(set(groups.codes)):
        return impossible, [note("sites shared", "site", column=column)]
    if sole := [str(name) for name in names if len(set(groups.is_case[names[sites] != name])) < 2]:
        return impossible, [warning("site holds a group", "site", sites=sole)]
    plan, candidates = (
        replace(headline.plan, assignment=sites[None]),
        [Candidate(partial(build, recipe))],
    )
    (held_out,) = cross_validate(data.matrix, plan, candidates, runner, "Leaving out each site")
    rows = []
    for name, fold in zip(names, plan.folds, strict=True):
        own, auc, interval = groups.take(fold.test), np.nan, (np.nan, np.nan)
        if min(own.counts):
            auc, interval = estimate(
                plan_one_test(own), held_out.scores[:, fold.test], cross_validated=False
            )
        rows.append((str(name), *own.counts, auc, *interval))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    clearly_lower = (table["auc_low"] <= 0.5) & (table["auc_high"] < headline.auc)
    is_large = table[["cases", "controls"]].min(axis=1) >= _TELLING_SIZE
    has_failed = clearly_lower | (is_large & (table["auc"] <= _AS_CHANCE))
    failed = table[has_failed & (headline.auc_interval[0] > 0.5)]
    return table, [warning("site fails", site=row.site, auc=row.auc) for row in failed.itertuples()]
