"""The result of `predict`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from omisig.findings import Finding, sentences
from omisig.results.naming import FIGURE, renamed_keys
from omisig.results.studies import ModelResults


@dataclass(frozen=True, eq=False)
class Prediction:
    table: pd.DataFrame
    """One row for each sample."""
    scored: int
    prevalence: float | None
    """Of two groups."""
    horizon: float | None
    """Of risks."""
    validation: ModelResults | None
    findings: tuple[Finding, ...]

    @property
    def median_distance(self) -> float:
        return float(self.table["distance"].median())

    @property
    def summary(self) -> dict[str, Any]:
        table, warnings = self.table.set_index("sample_id"), sentences(self.findings, "warning")
        assumed = {"prevalence": self.prevalence, "horizon": self.horizon}
        return {
            "scored": self.scored,
            "uncalled": table["reason"][table["reason"] != ""].to_dict(),
            **{name: value for name, value in assumed.items() if value is not None},
            "median_distance": self.median_distance,
            "outlying": table.index[table["outlying"]].tolist(),
            "validation": _view(self.validation) if self.validation else None,
            "warnings": warnings,
            "notes": [*sentences(self.findings, "note"), *warnings],
        }


def _view(validation: ModelResults) -> dict[str, Any]:
    headline, counts = validation.headline, validation.counts
    subjects = {"subjects": counts.subjects, "events": counts.events}
    subjects |= {"cases": counts.case_subjects, "controls": counts.control_subjects}
    figures = {
        name: count for name, count in subjects.items() if count is not None
    } | headline.view()
    figures |= validation.details.view() | {"unbalanced_figure": headline.unbalanced_estimate}
    return renamed_keys(figures, FIGURE, headline.metric)
