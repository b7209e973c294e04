"""Many recipes on identical folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.folds import Plan
from omisig.execution.checkpoints import Arrays
from omisig.execution.runner import Runner
from omisig.recipes import Pipeline, Stage, build
from omisig.settings import Recipe

_STEP_OPTIONS = ("imputer", "modules", "linkage", "n_modules", "alpha")
AXES = (*_STEP_OPTIONS, "replace", "keep", "selector", "member", "vote")
# Sorting by these puts cells with shared work side by side.
_FITTING_ORDER = (*_STEP_OPTIONS, "replace", "selector", "keep", "member", "vote")
# On balanced samples Fisher ranks as t does, and next to it can reuse its members.
_SORTS_AS = {"fisher": "t"}


def _order(recipe: Recipe, options: Sequence[str]) -> list[tuple[str, str]]:
    values = [getattr(recipe, name) for name in options]
    return [(_SORTS_AS.get(value, str(value)), str(value)) for value in values]


def _distinct(data: Matrix, recipes: Sequence[Recipe]) -> tuple[list[Recipe], list[int]]:
    """The recipes that need fitting, in the order that shares most, and each cell's among them."""
    if not np.isnan(data.values).any():
        recipes = [recipe.model_copy(update={"imputer": "halfmin"}) for recipe in recipes]
    distinct = sorted(set(recipes), key=partial(_order, options=_FITTING_ORDER))
    return distinct, [distinct.index(recipe) for recipe in recipes]


def score_grid(data: Matrix, plan: Plan, recipes: Sequence[Recipe], runner: Runner) -> list[Floats]:
    """Out-of-fold scores for each recipe. A shared step is fitted once per fold."""
    distinct, positions = _distinct(data, recipes)
    candidates = [Candidate(partial(build, recipe)) for recipe in distinct]
    outcomes = cross_validate(data, plan, candidates, runner, f"Grid of {len(recipes)} cells")
    return [outcomes[position].scores for position in positions]


def score_grid_optimistically(
    data: Matrix, plan: Plan, recipes: Sequence[Recipe], runner: Runner
) -> list[Floats]:
    """As the papers appear to: everything before the ensemble sees the held-out samples too."""
    distinct, positions = _distinct(data, recipes)
    groups = [list(group) for _, group in groupby(distinct, partial(_order, options=_STEP_OPTIONS))]
    tasks = [(data, plan, group) for group in groups]
    by_group = runner.map(_score_after_fitting_to_all, tasks, "Optimistic grid")
    scores = [one["scores"] for group in by_group for one in group]
    return [scores[position] for position in positions]


def _score_after_fitting_to_all(data: Matrix, plan: Plan, recipes: list[Recipe]) -> Arrays:
    stage = Stage(data, plan.outcome).after(*build(recipes[0], plan.seed).steps)
    candidates = [Candidate(partial(_learner_alone, recipe)) for recipe in recipes]
    plan = replace(plan, outcome=stage.outcome)
    return [
        {"scores": one.scores} for one in cross_validate(stage.train, plan, candidates, Runner(1))
    ]


def _learner_alone(recipe: Recipe, seed: int) -> Pipeline:
    return Pipeline([], build(recipe, seed).learner)
