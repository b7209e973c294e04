"""Each site, scored by a model of the other sites."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from omisig.core.exchange import varies_within
from omisig.dataset.selection import Dataset
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.folds import plan_one_test
from omisig.evaluation.metrics import Estimate, estimate
from omisig.execution.runner import Runner
from omisig.findings import Finding, note, warning
from omisig.recipes import build
from omisig.results.tables import ABSENT
from omisig.settings import Recipe

# A site of at least this size, a group, has failed if it gets no further than this share of the way
# from chance to a useful figure.
_TELLING_SIZE, _AS_CHANCE = 8, 0.25


def leave_one_site_out(
    data: Dataset, recipe: Recipe, headline: Evaluation, runner: Runner
) -> tuple[pd.DataFrame, list[Finding]]:
    """A site that lacks a group has no figure."""
    column, outcome = data.columns.site, data.outcome
    if column is None or column not in data.batches:
        return ABSENT, []
    columns = ["site", *outcome.tally, "figure", "figure_low", "figure_high"]
    impossible = pd.DataFrame(columns=columns)
    names, sites = np.unique(data.batches[column], return_inverse=True)
    if varies_within(outcome.codes, sites).any():
        return impossible, [note("sites shared", "site", column=column)]
    plan = replace(headline.plan, assignment=sites[None])
    by_site = dict(zip(map(str, names), plan.folds, strict=True))
    if sole := [name for name, fold in by_site.items() if not outcome.take(fold.train).most_folds]:
        return impossible, [warning("site holds a group", "site", sites=sole)]
    candidates = [Candidate(partial(build, recipe))]
    (held_out,) = cross_validate(data.matrix, plan, candidates, runner, "Leaving out each site")
    rows, sizes = [], []
    for name, fold in by_site.items():
        own, found = outcome.take(fold.test), Estimate(np.nan, (np.nan, np.nan))
        if own.most_folds:
            found = estimate(
                plan_one_test(own), held_out.scores[:, fold.test], cross_validated=False
            )
        rows.append((name, *own.tally.values(), found.value, *found.interval))
        sizes.append(own.most_folds)
    table, chance = pd.DataFrame(rows, columns=columns), outcome.chance
    clearly_lower = (table["figure_low"] <= chance) & (table["figure_high"] < headline.estimate)
    as_chance = table["figure"] <= chance + _AS_CHANCE * (outcome.useful - chance) + 1e-12
    has_failed = clearly_lower | (as_chance & (np.array(sizes) >= _TELLING_SIZE))
    failed = table[has_failed & (headline.interval[0] > chance)]
    return table, [
        warning("site fails", site=row.site, figure=row.figure) for row in failed.itertuples()
    ]
