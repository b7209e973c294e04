"""The papers' experiments: which cells each needs, and how its tables are laid out."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

Cell = dict[str, Any]
_IMPUTERS = {"halfmin": "halfMin", "knn": "kNN3", "em": "EM", "svd": "SVD"}
_SELECTORS = {"fisher": "Fisher", "gini": "Gini", "t": "t-test", "stability": "Stability"}
_MODULES = {"none": "Raw features", "kmeans": "K-means", "hierarchical": "Hierarchical"}
_VOTES = {"majority": "Vote", "weighted": "Weighted vote"}
_ALPHAS = (0.1, 0.15, 0.2, 0.3)
_RATES = {"accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity"}
# The sparse-coding paper calls balanced accuracy "AUC".
_MEASURES = {**_RATES, "balanced_accuracy": "Balanced accuracy", "figure": "ROC AUC"}


class Layout(NamedTuple):
    name: str
    title: str
    table: pd.DataFrame


class Experiment(NamedTuple):
    cells: list[Cell]
    layouts: Callable[[pd.DataFrame], list[Layout]]
    """From the results of its cells on one feature list."""


def cross(**axes: Any) -> list[Cell]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _long(cells: pd.DataFrame, measures: dict[str, str], keys: list[str]) -> pd.DataFrame:
    """One row per cell and measure. An optimistic figure gets a row under its in-fold one."""
    labels = {}
    for name, label in measures.items():
        labels[name] = label
        if f"optimistic_{name}" in cells:
            labels[f"optimistic_{name}"] = f"{label} (optimistic)"
    values = cells.set_index(keys)[list(labels)].rename(columns=labels)
    return values.rename_axis(columns="Measure").stack().rename("value").reset_index()


def _wide(long: pd.DataFrame, rows: list[str]) -> pd.DataFrame:
    return (
        long.pivot_table("value", rows, "column", sort=False)
        .rename_axis(columns=None)
        .reset_index()
    )


def _ensemble_layouts(cells: pd.DataFrame) -> list[Layout]:
    cells = cells.assign(
        Features=cells["modules"].map(_MODULES),
        column=cells["imputer"].map(_IMPUTERS) + " / " + cells["selector"].map(_SELECTORS),
    )
    keys, measures = ["Features", "column"], {**_RATES, "figure": "ROC AUC"}
    return [
        Layout(
            f"ensemble_table_{number}",
            f"{title}, by imputer and selector",
            _wide(_long(cells[cells["member"] == member], measures, keys), ["Features", "Measure"]),
        )
        for number, member, title in ((2, "forest", "Random forests"), (3, "svm", "Linear SVMs"))
    ]


def _sparse_cells(member: str, sizes: Any, imputers: Any) -> list[Cell]:
    """That paper selects no features, and undersamples with replacement."""
    ensemble = {"member": [member], "keep": ["all"], "replace": [True], "vote": _VOTES}
    clusters = ["kmeans", "hierarchical"]
    return [
        *cross(modules=["none"], imputer=imputers, **ensemble),
        *cross(modules=clusters, imputer=["knn"], n_modules=sizes, **ensemble),
        *cross(modules=["sparse"], alpha=_ALPHAS, n_modules=sizes, **ensemble),
    ]


def _methods(cells: pd.DataFrame, with_alpha: bool) -> pd.Series:
    def name(cell: Any) -> str:
        if cell.modules == "sparse":
            return f"Sparse coding (λ = {cell.alpha:g})" if with_alpha else "Sparse coding"
        raw = f"Raw features, {_IMPUTERS.get(cell.imputer)}"
        return raw if cell.modules == "none" else _MODULES[cell.modules]

    return pd.Series([name(cell) for cell in cells.itertuples()], cells.index)


def _best_by_method(cells: pd.DataFrame, with_alpha: bool) -> pd.DataFrame:
    cells = cells.assign(Method=_methods(cells, with_alpha))
    best = cells.loc[cells.groupby(["Method", "vote"], sort=False)["balanced_accuracy"].idxmax()]
    long = _long(best, _MEASURES, ["Method", "vote"])
    return _wide(long.assign(column=long["vote"].map(_VOTES) + " / " + long["Measure"]), ["Method"])


def _metabolite_layouts(cells: pd.DataFrame) -> list[Layout]:
    curves = cells.query("modules != 'none' and vote == 'majority'")
    curves = curves.assign(method=_methods(curves, with_alpha=True)).filter(
        regex="^(method|n_modules|(optimistic_)?(balanced_accuracy|figure))$"
    )
    title = "Random forests, each method at its best number of modules and λ"
    return [
        Layout("sparse_table_1", title, _best_by_method(cells, with_alpha=False)),
        Layout("sparse_figure_1", "Random forests, by number of modules", curves),
    ]


def _gene_layouts(cells: pd.DataFrame) -> list[Layout]:
    title = "Linear SVMs, each method at its best number of modules"
    return [Layout("sparse_table_2", title, _best_by_method(cells, with_alpha=True))]


EXPERIMENTS = {
    "ensemble": Experiment(
        cross(modules=_MODULES, imputer=_IMPUTERS, selector=_SELECTORS, member=["forest", "svm"]),
        _ensemble_layouts,
    ),
    "sparse-metabolites": Experiment(
        _sparse_cells("forest", range(10, 101, 10), _IMPUTERS), _metabolite_layouts
    ),
    "sparse-genes": Experiment(_sparse_cells("svm", (100, 200, 500, 1000), ["knn"]), _gene_layouts),
}
