"""The headline model beside its rivals and baselines, all on the same folds."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats
from omisig.core.inputs import covariate_arrays
from omisig.core.matrix import Matrix
from omisig.core.splits import count_subjects
from omisig.errors import InputError, listing
from omisig.evaluation.baselines import covariates_alone
from omisig.evaluation.bootstrap import paired_gain
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.evaluate import Evaluation, assess
from omisig.evaluation.folds import Plan
from omisig.evaluation.intervals import independent_interval
from omisig.evaluation.metrics import Performance, fold_aucs, performance
from omisig.evaluation.runner import Runner
from omisig.learners.panel import PANEL_SIZES
from omisig.recipes import build
from omisig.settings import Preparation, Recipe
from omisig.study.data import StudyData
from omisig.study.results import performance_table

SINGLE_MARKER, COVARIATES = "best single marker", "covariates only"


@dataclass(frozen=True)
class Models:
    headline: Evaluation
    table: pd.DataFrame
    panel_scores: dict[int, Floats]


def other_model(recipe: Recipe, model: str, **options: object) -> Recipe:
    """Another model at its own defaults, after the same preparation."""
    return Recipe.parse({**dict(recipe.part(Preparation)), "model": model, **options})


def evaluate_models(
    data: StudyData, plan: Plan, recipe: Recipe, n_permutations: int, runner: Runner
) -> Models:
    sizes = sorted({min(size, len(data.features)) for size in PANEL_SIZES})
    rivals = {
        name: other_model(recipe, name)
        for name in ("efsf", "sparse")
        if recipe.model == "consensus"
    }
    if recipe.adjust and recipe.adjust_on == "controls":
        rivals["confounders fitted on all samples"] = recipe.model_copy(update={"adjust_on": "all"})
    panels = [other_model(recipe, "panel", keep=size) for size in sizes]
    headline = Candidate(partial(build, recipe), detailed=True)
    others = [Candidate(partial(build, one)) for one in (*panels, *rivals.values())]
    outcome, *outcomes = cross_validate(data.matrix, plan, [headline, *others], runner)
    evaluation = assess(data.matrix, plan, headline, outcome, n_permutations, runner)

    panel_scores = {size: one.scores for size, one in zip(sizes, outcomes, strict=False)}
    scores = {name: one.scores for name, one in zip(rivals, outcomes[len(sizes) :], strict=True)}
    scores[SINGLE_MARKER] = panel_scores[1]
    if data.covariates.shape[1]:
        columns = covariate_arrays(data.covariates)
        alone = Matrix(np.empty((len(data.is_case), 0)), columns, data.matrix.subjects)
        baseline = [Candidate(covariates_alone)]
        scores[COVARIATES] = cross_validate(alone, plan, baseline, runner, "Covariates alone")[
            0
        ].scores
    results: dict[str, Performance] = {recipe.model: evaluation}
    results |= {name: performance(plan, one) for name, one in scores.items()}
    if evaluation.single_undersample:
        results["a single undersample"] = evaluation.single_undersample
    table = performance_table(results.values()).set_axis(list(results))
    gains = {name: paired_gain(plan, evaluation.scores, one) for name, one in scores.items()}
    table = table.join(pd.DataFrame(gains, ["gain", "gain_low", "gain_high"]).T)
    return Models(evaluation, table.rename_axis("model").reset_index(), panel_scores)


def leave_one_site_out(
    data: StudyData, column: str, recipe: Recipe, seed: int, runner: Runner
) -> pd.DataFrame:
    """Each site is scored by a model of the other sites. One that lacks a group has no AUC."""
    sites, names = pd.factorize(data.covariates[column], sort=True)
    is_case, subjects = data.is_case, data.matrix.subjects
    plan = Plan(is_case, subjects, None, sites[None], seed)
    if subjects is not None and len(set(zip(subjects, sites, strict=True))) > len(set(subjects)):
        raise InputError(
            f"A subject has samples from several sites of {column!r}. Use --batch instead."
        )
    sole = [
        name
        for name, fold in zip(names, plan.folds, strict=True)
        if len(set(is_case[fold.train])) < 2
    ]
    if sole:
        data.log.warnings.append(
            f"Site {listing(sole)} holds a whole group, so it cannot be left out."
        )
        return pd.DataFrame(columns=["site", "cases", "controls", "auc", "auc_low", "auc_high"])
    candidates = [Candidate(partial(build, recipe))]
    scores = cross_validate(data.matrix, plan, candidates, runner, "Leaving out each site")[
        0
    ].scores
    rows = []
    for name, fold, auc in zip(names, plan.folds, fold_aucs(plan, scores)[0], strict=True):
        counts = count_subjects(
            is_case[fold.test], None if subjects is None else subjects[fold.test]
        )
        interval = independent_interval(auc, *counts) if min(counts) else (np.nan, np.nan)
        rows.append((name, *counts, auc, *interval))
    return pd.DataFrame(rows, columns=["site", "cases", "controls", "auc", "auc_low", "auc_high"])
