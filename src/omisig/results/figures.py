"""The figures of a result, in small parts. Each field is a key of summary.json.

A field has a default only if the first release did not store it, or an outcome may lack it. In the
views, `figure` in a name becomes the outcome's metric.
"""

import math
from typing import Any, Literal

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
    figure: float | None
    figure_interval: Interval | None

    @property
    def text(self) -> str:
        assert self.figure_interval
        low, high = self.figure_interval
        return f"{self.figure:z.2f} (95% interval {low:z.2f} to {high:z.2f})"

    @property
    def in_practice(self) -> str:
        """What the figure amounts to."""
        return ""


class Headline(Figures):
    outcome: str
    metric: str
    estimate: float | None
    interval: Interval | None
    verdict: Verdict
    unbalanced_estimate: float | None
    balanced_for: list[str]
    inseparable_from: list[str]
    fails_in: list[str] = []
    """Subgroups, as "column: level"."""


class Counts(Figures):
    samples: int
    subjects: int
    features: int
    folds: int
    sides: dict[str, int]
    """The samples in each group, or on each side of a number or an event."""
    smallest_group: int | None = None
    """In subjects."""
    events: int | None = None
    # Of two groups.
    cases: int | None = None
    controls: int | None = None
    case_subjects: int | None = None
    control_subjects: int | None = None
    effective_cases: float | None = None
    effective_controls: float | None = None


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


class CallDetails(Calls):
    brier_score: float | None
    accuracy_interval: Interval | None = None
    sensitivity_interval: Interval | None = None
    specificity_interval: Interval | None = None

    @property
    def in_practice(self) -> str:
        def rate(share: float | None, interval: Interval | None) -> str:
            return f"{share:.0%}" + (" ({:.0%} to {:.0%})".format(*interval) if interval else "")

        return (
            f"The model finds {rate(self.sensitivity, self.sensitivity_interval)} of cases and clears "
            f"{rate(self.specificity, self.specificity_interval)} of controls."
        )


class ClassDetails(Scored):
    accuracy: float | None
    balanced_accuracy: float | None
    majority_accuracy: float
    brier_score: float | None

    @property
    def in_practice(self) -> str:
        return (
            f"The model calls {self.accuracy:.0%} of samples rightly, against "
            f"{self.majority_accuracy:.0%} for always answering the largest class."
        )


class NumberDetails(Scored):
    correlation: float | None
    mean_absolute_error: float | None
    root_mean_squared_error: float | None
    outcome_sd: float
    prediction_margin: float
    prediction_coverage: float
    """The share of samples whose value lay within the margin of their prediction."""

    @property
    def in_practice(self) -> str:
        return (
            f"Predictions correlate with the outcome at {self.correlation:z.2f}, and miss it by "
            f"{self.mean_absolute_error:.3g} on average; its SD is {self.outcome_sd:.3g}."
        )


class TimeDetails(Scored):
    horizon: float
    horizon_auc: float | None
    horizon_auc_interval: Interval | None

    @property
    def in_practice(self) -> str:
        if not self.horizon_auc_interval:
            return ""
        low, high = self.horizon_auc_interval
        return (
            f"For having the event by time {self.horizon:g}, the AUC is {self.horizon_auc:.2f} "
            f"({low:.2f} to {high:.2f})."
        )


DETAILS: dict[str, type[Scored]] = {
    "two groups": CallDetails,
    "classes": ClassDetails,
    "continuous": NumberDetails,
    "survival": TimeDetails,
}


class Added(Scored):
    """The covariates and the molecules together, against the covariates alone."""

    covariates: list[str]
    covariates_alone: float | None
    gain: float | None
    gain_interval: Interval | None


class Evidence(Figures):
    permutation_p: float | None
    permutations_run: int
    permutation_observed_figure: float | None
    strata: list[str]
    subjects_to_confirm: int | None = None
    subjects_to_measure: int | None = None
    added: Added | None = None


class Usefulness(Figures):
    """Of two groups."""

    prevalence: float
    ppv: float | None
    npv: float | None
    net_benefit: float | None
    threshold: float
    share_of_cases: float
    majority_accuracy: float
    single_undersample: Calls | None


class PanelFigures(Scored):
    analytes: list[str]
    near_full_model: bool
    ratios: bool = False
    formula: str
    chosen: Literal["for size", "at a set size", "by the user"] = "for size"
    threshold: float | None = None
    in_use: str = ""
    """What its held-out answers amount to."""


class FinalModel(Figures):
    features_used: int
    scale: str
    normalisation: list[str]
    qc_corrected: bool
    modules: int
    component_shares: list[float] = []
    blend: dict[str, float]
    panel: PanelFigures


class MarkerFigures(Figures):
    stable_markers: int
    stability_index: float | None
    paired_design: bool
    databases: dict[str, Any]


class BestCell(Scored):
    uncorrected_figure: float | None
    best: dict[str, Any]
    cells: int
    layouts: dict[str, str]
    """The title of each of the papers' tables."""
