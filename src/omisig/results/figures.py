"""The figures of a result, in small parts. Each field is a key of summary.json.

A field has a default only if the first release did not store it.
"""

import math
from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator

from omisig.evaluation.verdict import Verdict

Interval = tuple[float, float]


class Figures(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _without_nan(cls, value: Any) -> Any:
        """A figure that does not exist is None, and so is an interval of such."""
        first = value[0] if isinstance(value, tuple) and value else value
        return None if isinstance(first, float) and math.isnan(first) else value

    def view(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


class Scored(Figures):
    auc: float | None
    auc_interval: Interval | None

    @property
    def auc_text(self) -> str:
        assert self.auc_interval
        low, high = self.auc_interval
        return f"{self.auc:.2f} (95% interval {low:.2f} to {high:.2f})"


class Headline(Figures):
    outcome: str
    metric: str
    estimate: float | None
    interval: Interval | None
    verdict: Verdict
    unbalanced_estimate: float
    balanced_for: list[str]
    inseparable_from: list[str]


class Counts(Figures):
    cases: int
    controls: int
    features: int
    case_subjects: int
    control_subjects: int
    effective_cases: float | None = None
    effective_controls: float | None = None
    folds: int


class InputFile(Figures):
    file: str
    sha256: str


class Provenance(Figures):
    design: dict[str, str | None] | None = None
    versions: dict[str, str]
    inputs: list[InputFile]


class Calls(Scored):
    accuracy: float | None
    balanced_accuracy: float | None
    sensitivity: float | None
    specificity: float | None


class Evidence(Figures):
    permutation_p: float | None
    permutations_run: int
    permutation_observed_auc: float | None
    majority_accuracy: float
    single_undersample: Calls | None
    brier_score: float | None
    strata: list[str]


class Usefulness(Figures):
    prevalence: float
    ppv: float | None
    npv: float | None
    net_benefit: float | None


class PanelFigures(Scored):
    analytes: list[str]
    near_full_model: bool
    ratios: bool = False
    formula: str


class FinalModel(Figures):
    features_used: int
    scale: str
    normalisation: list[str]
    qc_corrected: bool
    modules: int
    threshold: float
    blend: dict[str, float]
    panel: PanelFigures


class MarkerFigures(Figures):
    stable_markers: int
    stability_index: float | None
    paired_design: bool
    databases: dict[str, Any]


class BestCell(Scored):
    uncorrected_auc: float | None
    best: dict[str, Any]
    cells: int
    layouts: dict[str, str]
    """The title of each of the papers' tables."""


class Validation(Calls):
    cases: int
    controls: int
    verdict: Verdict
    balanced_for: list[str]
    unbalanced_auc: float
    accuracy_interval: Interval | None
    sensitivity_interval: Interval | None
    specificity_interval: Interval | None
    brier_score: float | None
