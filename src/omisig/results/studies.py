"""The results of `run` and `compare`. The documented `summary` and `tables` are views of them."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import pandas as pd

from omisig.findings import Finding, sentences, words
from omisig.results.figures import (
    BestCell,
    Calls,
    Counts,
    Evidence,
    Figures,
    FinalModel,
    Headline,
    MarkerFigures,
    Provenance,
    Usefulness,
)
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
        return summary | {
            "samples_left_out": self.samples_left_out,
            "warnings": sentences(self.findings, "warning"),
            "notes": sentences(self.findings, "note"),
            "settings": self.settings.flat(mode="json", exclude_unset=True),
            **self.provenance.view(),
        }

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.frames.view() | {"exclusions": self.exclusions}

    @classmethod
    def of_views(
        cls, summary: dict[str, Any], tables: dict[str, pd.DataFrame], findings: tuple[Finding, ...]
    ) -> Self:
        kinds: dict[str, Any] = {one.name: one.type for one in fields(cls)}
        parts = {
            "findings": findings,
            "settings": kinds["settings"].parse(summary["settings"]),
            "frames": kinds["frames"].of_view(tables),
        }
        figures = {name: kinds[name].model_validate(summary) for name in kinds.keys() - parts}
        return cls(**parts, **figures)


@dataclass(frozen=True, eq=False, repr=False)
class RunResults(Results):
    command = "run"

    settings: Study
    frames: RunTables
    calls: Calls
    evidence: Evidence
    usefulness: Usefulness
    model: FinalModel
    markers: MarkerFigures


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResults(Results):
    command = "compare"

    settings: Comparison
    frames: ComparisonTables
    winner: BestCell
