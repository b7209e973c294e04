"""The results of `run` and `compare`. The documented `summary` and `tables` are views of them."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import pandas as pd

from omisig.findings import Finding, sentences, words
from omisig.results.figures import (
    DETAILS,
    BestCell,
    CallDetails,
    Counts,
    Evidence,
    Figures,
    FinalModel,
    Headline,
    MarkerFigures,
    Provenance,
    Scored,
    Usefulness,
)
from omisig.results.naming import FIGURE, renamed_columns, renamed_keys
from omisig.results.tables import ComparisonTables, RunTables, Tables
from omisig.settings import Analysis, Comparison, Study


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    command: ClassVar[str]

    headline: Headline
    counts: Counts
    provenance: Provenance
    findings: tuple[Finding, ...]
    settings: Analysis
    frames: Tables

    @property
    def exclusions(self) -> pd.DataFrame:
        rows = []
        for one in self.findings:
            if one.severity == "exclusion":
                reason = words(one)
                rows += [(one.facts["kind"], name, reason) for name in one.facts["names"]]
        return pd.DataFrame(rows, columns=["kind", "name", "reason"])

    @property
    def samples_left_out(self) -> dict[str, int]:
        """How many for each reason, the commonest first."""
        return dict(Counter(self.exclusions.query("kind == 'sample'")["reason"]).most_common())

    @property
    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {}
        for part in vars(self).values():
            if isinstance(part, Figures) and part is not self.provenance:
                summary |= part.view()
        return renamed_keys(summary, FIGURE, self.headline.metric) | {
            "samples_left_out": self.samples_left_out,
            "warnings": sentences(self.findings, "warning"),
            "notes": sentences(self.findings, "note"),
            "settings": self.settings.flat(mode="json", exclude_unset=True),
            **self.provenance.view(),
        }

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: one for name, one in self.own_tables.items() if name != "packed_values"}
        return tables | {"exclusions": self.exclusions}

    @property
    def own_tables(self) -> dict[str, pd.DataFrame]:
        """Without those that follow from the findings."""
        return renamed_columns(self.frames.view(), FIGURE, self.headline.metric)

    @classmethod
    def of_views(
        cls, summary: dict[str, Any], tables: dict[str, pd.DataFrame], findings: tuple[Finding, ...]
    ) -> Self:
        kinds, metric = cls._kinds(summary["outcome"]), summary["metric"]
        summary, tables = (
            renamed_keys(summary, metric, FIGURE),
            renamed_columns(tables, metric, FIGURE),
        )
        parts = {
            "findings": findings,
            "settings": kinds["settings"].parse(summary["settings"]),
            "frames": kinds["frames"].of_view(tables),
        }
        figures = {name: kinds[name].model_validate(summary) for name in kinds.keys() - parts}
        return cls(**parts, **figures)

    @classmethod
    def _kinds(cls, outcome: str) -> dict[str, Any]:
        """The type of each field that this outcome has."""
        return {one.name: one.type for one in fields(cls)}


@dataclass(frozen=True, eq=False, repr=False)
class ModelResults(Results):
    """Of one model: on held-out samples, or as it stands on new ones."""

    command = "predict"

    frames: RunTables
    details: Scored

    @classmethod
    def _kinds(cls, outcome: str) -> dict[str, Any]:
        return super()._kinds(outcome) | {"details": DETAILS[outcome]}


@dataclass(frozen=True, eq=False, repr=False)
class RunResults(ModelResults):
    command = "run"

    settings: Study
    evidence: Evidence
    model: FinalModel
    markers: MarkerFigures
    usefulness: Usefulness | None = None

    @classmethod
    def _kinds(cls, outcome: str) -> dict[str, Any]:
        kinds = super()._kinds(outcome) | {"usefulness": Usefulness}
        if DETAILS[outcome] is not CallDetails:
            del kinds["usefulness"]
        return kinds


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResults(Results):
    command = "compare"

    settings: Comparison
    frames: ComparisonTables
    winner: BestCell
