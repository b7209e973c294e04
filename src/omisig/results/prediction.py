"""The result of `predict`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from omisig.findings import Finding, sentences
from omisig.results.figures import Validation


@dataclass(frozen=True, eq=False)
class Prediction:
    table: pd.DataFrame
    """One row for each sample."""
    prevalence: float
    validation: Validation | None
    findings: tuple[Finding, ...]

    @property
    def scored(self) -> int:
        return int(self.table["probability"].count())

    @property
    def median_distance(self) -> float:
        return float(self.table["distance"].median())

    @property
    def summary(self) -> dict[str, Any]:
        table, warnings = self.table.set_index("sample_id"), sentences(self.findings, "warning")
        return {
            "scored": self.scored,
            "uncalled": table["reason"][table["reason"] != ""].to_dict(),
            "prevalence": self.prevalence,
            "median_distance": self.median_distance,
            "outlying": table.index[table["outlying"]].tolist(),
            "validation": self.validation.view() if self.validation else None,
            "warnings": warnings,
            "notes": [*sentences(self.findings, "note"), *warnings],
        }
