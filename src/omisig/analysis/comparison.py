"""`omisig compare`: a grid of recipes on identical folds."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.analysis import overview
from omisig.analysis.confounding import check_confounding
from omisig.analysis.overview import performance_table
from omisig.analysis.presets import EXPERIMENTS, Cell, cross
from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.dataset.selection import Dataset, named_features
from omisig.errors import InputError
from omisig.evaluation.bootstrap import correct_for_choice
from omisig.evaluation.folds import Plan, plan_folds
from omisig.evaluation.grid import AXES, score_grid, score_grid_optimistically
from omisig.evaluation.metrics import Estimate
from omisig.execution.runner import Runner
from omisig.findings import Finding
from omisig.modules.base import module_count
from omisig.outcomes import TwoGroups
from omisig.recipes import check_feasible, resolve, with_scales
from omisig.results import ComparisonResults
from omisig.results.figures import BestCell
from omisig.results.tables import ComparisonTables
from omisig.settings import Comparison, Recipe, Search

_ALL_FEATURES = "all"


def compare(data: Dataset, comparison: Comparison, runner: Runner) -> ComparisonResults:
    plan = plan_folds(data.outcome, comparison.validation)
    covariates, _, findings = check_confounding(data, comparison.validation.seed)
    cells, tables, scores = _cells(comparison.search), [], []
    lists = {_ALL_FEATURES: data.matrix}
    for path in comparison.search.feature_list:
        lists[path.name if path.name not in lists else str(path)], of_list = _restricted(data, path)
        findings += of_list
    for name, matrix in lists.items():
        table, of_cells = _evaluate(matrix, plan, comparison, cells, runner)
        tables.append(table.assign(features=name))
        scores += of_cells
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
        if preset in EXPERIMENTS and plan.comparable and isinstance(plan.outcome, TwoGroups)
        for layout in EXPERIMENTS[preset].layouts(part)
    ]
    best = grid.iloc[winner.position][["cell", "features", *AXES]].dropna()
    plain = correct_for_choice(plan.unbalanced, scores) if plan.confounders else winner
    found = Estimate(winner.corrected, winner.corrected_interval)
    return ComparisonResults(
        headline=overview.headline(plan, found, plain.corrected, None),
        counts=overview.counts(plan, data.sides, len(data.features)),
        provenance=overview.provenance(data.sources, data.columns, comparison),
        findings=overview.worded_for(data.outcome, [*data.findings, *findings]),
        settings=overview.for_sharing(comparison),
        frames=ComparisonTables(
            grid=grid, layouts={one.name: one.table for one in layouts}, covariates=covariates
        ),
        winner=BestCell(
            figure=found.value,
            figure_interval=found.interval,
            uncorrected_figure=winner.own,
            best={name: np.asarray(value).item() for name, value in best.items()},
            cells=len(grid),
            layouts={layout.name: layout.title for layout in layouts},
        ),
    )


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


def _cells(search: Search) -> list[tuple[str, Cell]]:
    axes = {name: values for name, values in search.grid if values}
    presets = search.preset or (() if axes else ("ensemble", "sparse-metabolites"))
    cells = [(name, cell) for name in dict.fromkeys(presets) for cell in EXPERIMENTS[name].cells]
    return cells + [("grid", cell) for cell in (cross(**axes) if axes else [])]


def _restricted(data: Dataset, path: Path) -> tuple[Matrix, list[Finding]]:
    listed, findings = named_features(data.features, path)
    if not listed.any():
        raise InputError(
            f"{path} lists none of the table's features. Spell them as the table does."
        )
    return data.matrix.select(np.flatnonzero(listed)), findings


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
    data: Matrix,
    plan: Plan,
    comparison: Comparison,
    cells: list[tuple[str, Cell]],
    runner: Runner,
) -> tuple[pd.DataFrame, list[Floats]]:
    base = with_scales(comparison.recipe, data)
    distinct: dict[tuple[str, Recipe], dict[str, Any]] = {}
    for experiment, cell in cells:
        recipe, shown = _recipe(base, cell, data.values.shape[1])
        distinct[experiment, recipe] = {"experiment": experiment, **shown}
    recipes = [recipe for _, recipe in distinct]
    scores = score_grid(data, plan, recipes, runner)
    parts = [
        pd.DataFrame(distinct.values()).astype({"n_modules": "Int64", "keep": str}),
        performance_table(plan, scores),
    ]
    if comparison.search.optimistic:
        leaky = score_grid_optimistically(data, plan, recipes, runner)
        table = performance_table(plan, leaky)
        parts.append(table.drop(columns=["figure_low", "figure_high"]).add_prefix("optimistic_"))
    return pd.concat(parts, axis=1), scores
