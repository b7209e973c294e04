"""The tables of a result. Each field's name is that of its file."""

from dataclasses import dataclass, field, fields
from typing import Self

import pandas as pd

# A table that does not apply. One that applies but found nothing has columns.
ABSENT = pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Tables:
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)

    def view(self) -> dict[str, pd.DataFrame]:
        return {
            name: table
            for name, table in vars(self).items()
            if isinstance(table, pd.DataFrame) and len(table.columns)
        }

    @classmethod
    def of_view(cls, tables: dict[str, pd.DataFrame]) -> Self:
        return cls(**{one.name: tables[one.name] for one in fields(cls) if one.name in tables})


@dataclass(frozen=True, eq=False)
class RunTables(Tables):
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    table_1: pd.DataFrame = field(default_factory=pd.DataFrame)
    subgroups: pd.DataFrame = field(default_factory=pd.DataFrame)
    subgroup_markers: pd.DataFrame = field(default_factory=pd.DataFrame)
    clouds: pd.DataFrame = field(default_factory=pd.DataFrame)
    sites: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The data's quality.
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    other_samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    shifts: pd.DataFrame = field(default_factory=pd.DataFrame)
    qq_group: pd.DataFrame = field(default_factory=pd.DataFrame)
    missingness: pd.DataFrame = field(default_factory=pd.DataFrame)
    imputed: pd.DataFrame = field(default_factory=pd.DataFrame)
    batches: pd.DataFrame = field(default_factory=pd.DataFrame)
    qq_confounders: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The markers and their meaning.
    markers: pd.DataFrame = field(default_factory=pd.DataFrame)
    signature: pd.DataFrame = field(default_factory=pd.DataFrame)
    modules: pd.DataFrame = field(default_factory=pd.DataFrame)
    module_members: pd.DataFrame = field(default_factory=pd.DataFrame)
    enrichment: pd.DataFrame = field(default_factory=pd.DataFrame)
    identifier_problems: pd.DataFrame = field(default_factory=pd.DataFrame)
    network_nodes: pd.DataFrame = field(default_factory=pd.DataFrame)
    network_edges: pd.DataFrame = field(default_factory=pd.DataFrame)
    marker_values: pd.DataFrame = field(default_factory=pd.DataFrame)
    module_values: pd.DataFrame = field(default_factory=pd.DataFrame)
    heat_map: pd.DataFrame = field(default_factory=pd.DataFrame)
    pls_scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    pls_vip: pd.DataFrame = field(default_factory=pd.DataFrame)
    packed_values: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For the page's plot of any marker, and no table for users."""
    # Performance.
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    models: pd.DataFrame = field(default_factory=pd.DataFrame)
    permutation_null: pd.DataFrame = field(default_factory=pd.DataFrame)
    roc: pd.DataFrame = field(default_factory=pd.DataFrame)
    other_rocs: pd.DataFrame = field(default_factory=pd.DataFrame)
    learning_curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    panel_predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    precision_recall: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)
    net_benefit: pd.DataFrame = field(default_factory=pd.DataFrame)
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    confusion: pd.DataFrame = field(default_factory=pd.DataFrame)
    observed: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk_groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    panel: pd.DataFrame = field(default_factory=pd.DataFrame)
    panel_sizes: pd.DataFrame = field(default_factory=pd.DataFrame)
    # Several blocks.
    block_patterns: pd.DataFrame = field(default_factory=pd.DataFrame)
    blocks: pd.DataFrame = field(default_factory=pd.DataFrame)
    spanning_modules: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True, eq=False)
class ComparisonTables(Tables):
    grid: pd.DataFrame = field(default_factory=pd.DataFrame)
    layouts: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The papers' tables."""

    def view(self) -> dict[str, pd.DataFrame]:
        return super().view() | self.layouts

    @classmethod
    def of_view(cls, tables: dict[str, pd.DataFrame]) -> Self:
        layouts = {name: one for name, one in tables.items() if name != "exclusions"}
        return cls(layouts.pop("covariates", ABSENT), layouts.pop("grid"), layouts)
