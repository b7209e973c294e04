"""`omisig compare`: a grid of recipes on identical folds."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.evaluation.bootstrap import correct_for_choice
from omisig.evaluation.folds import Plan, plan_folds
from omisig.evaluation.grid import AXES, score_grid, score_grid_optimistically
from omisig.evaluation.metrics import performance
from omisig.evaluation.runner import Runner
from omisig.evaluation.verdict import judge
from omisig.modules.base import module_count
from omisig.recipes import resolve
from omisig.recipes.pipeline import check_feasible
from omisig.settings import Comparison, Recipe
from omisig.study.confounding import check_confounding
from omisig.study.data import StudyData, named_features
from omisig.study.presets import EXPERIMENTS, Cell, cross
from omisig.study.results import Headline, Results, performance_table, shared_summary

_ALL_FEATURES = "all"


def compare(data: StudyData, comparison: Comparison, runner: Runner) -> Results:
    plan = plan_folds(data.matrix, data.is_case, comparison)
    covariates = check_confounding(data, comparison.seed)
    cells, tables, scores = _cells(comparison), [], []
    lists = {_ALL_FEATURES: data.matrix}
    for path in comparison.feature_list:
        lists[path.name if path.name not in lists else str(path)] = _restricted(data, path)
    for name, matrix in lists.items():
        table, found = _evaluate(matrix, plan, comparison, cells, runner)
        tables.append(table.assign(features=name))
        scores += found
    grid = pd.concat(tables, ignore_index=True)
    grid.insert(0, "features", grid.pop("features"))
    grid.insert(0, "cell", [_name(cell) for cell in grid.to_dict("records")])

    winner = correct_for_choice(plan, scores)
    layouts = [
        layout._replace(
            name=layout.name + (f"_list_{number}" if number else ""),
            title=f"{layout.title} ({'all features' if not number else name})",
        )
        for number, name in enumerate(lists)
        for (preset,), part in grid[grid["features"] == name].groupby(["experiment"], sort=False)
        if preset in EXPERIMENTS and plan.comparable
        for layout in EXPERIMENTS[preset].layouts(part)
    ]
    best = grid.iloc[winner.position][["cell", "features", *AXES]].dropna()
    summary = {
        "auc": winner.corrected_auc,
        "auc_interval": winner.corrected_interval,
        "uncorrected_auc": winner.auc,
        "best": {name: np.asarray(value).item() for name, value in best.items()},
        "cells": len(grid),
        "layouts": {layout.name: layout.title for layout in layouts},
    }
    results = {
        "grid": grid,
        **{one.name: one.table for one in layouts},
        "covariates": covariates,
        "exclusions": data.log.table(),
    }
    plain = correct_for_choice(plan.unbalanced, scores) if plan.confounders else winner
    interval = winner.corrected_interval
    headline = Headline(winner.corrected_auc, interval, judge(interval, None), plain.corrected_auc)
    return Results(shared_summary(data, plan, comparison, headline, summary), results)


def _name(cell: Cell) -> str:
    words = {
        "features": "on {}" * (cell["features"] != _ALL_FEATURES),
        "imputer": "{}",
        "modules": "no modules" if cell["modules"] == "none" else "{}",
        "linkage": "{}",
        "n_modules": "K {}",
        "alpha": "λ {}",
        "selector": "{}",
        "keep": "keep {}",
        "member": "{}",
        "vote": "{}",
    }
    return ", ".join(
        word.format(cell[name]) for name, word in words.items() if word and pd.notna(cell[name])
    )


def _cells(comparison: Comparison) -> list[tuple[str, Cell]]:
    axes = {name: values for name, values in comparison.grid if values}
    presets = comparison.preset or (() if axes else ("ensemble", "sparse-metabolites"))
    cells = [(name, cell) for name in dict.fromkeys(presets) for cell in EXPERIMENTS[name].cells]
    return cells + [("grid", cell) for cell in (cross(**axes) if axes else [])]


def _restricted(data: StudyData, path: Path) -> Matrix:
    listed = named_features(data.features, path, data.log)
    if not listed.any():
        raise InputError(
            f"{path} lists none of the table's features. Spell them as the table does."
        )
    return data.matrix.select(np.flatnonzero(listed))


def _recipe(base: Recipe, cell: Cell, n_features: int) -> tuple[Recipe, Cell]:
    """The cell's recipe, and the options that take effect in it."""
    recipe = resolve(base.model_copy(update=cell))
    check_feasible(recipe, n_features)
    idle = {
        "imputer": recipe.modules == "sparse",
        "linkage": recipe.modules != "hierarchical",
        "n_modules": recipe.modules == "none",
        "alpha": "sparse" not in (recipe.modules, recipe.imputer),
        "selector": recipe.keep == "all",
    }
    update = {"n_modules": module_count(recipe.n_modules, n_features)}
    update |= {name: getattr(resolve(base), name) for name in idle if idle[name]}
    recipe = recipe.model_copy(update=update)
    return recipe, {name: None if idle.get(name) else getattr(recipe, name) for name in AXES}


def _evaluate(
    data: Matrix, plan: Plan, comparison: Comparison, cells: list[tuple[str, Cell]], runner: Runner
) -> tuple[pd.DataFrame, list[Floats]]:
    base = comparison.part(Recipe)
    distinct: dict[tuple[str, Recipe], dict[str, Any]] = {}
    for experiment, cell in cells:
        recipe, shown = _recipe(base, cell, data.values.shape[1])
        distinct[experiment, recipe] = {"experiment": experiment, **shown}
    recipes = [recipe for _, recipe in distinct]
    scores = score_grid(data, plan, recipes, runner)
    parts = [
        pd.DataFrame(distinct.values()).astype({"n_modules": "Int64", "keep": str}),
        performance_table([performance(plan, one) for one in scores]),
    ]
    if comparison.optimistic:
        leaky = score_grid_optimistically(data, plan, recipes, runner)
        table = performance_table([performance(plan, one) for one in leaky])
        parts.append(table.drop(columns=["auc_low", "auc_high"]).add_prefix("optimistic_"))
    return pd.concat(parts, axis=1), scores
