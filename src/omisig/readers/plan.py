"""What each row and column of a file was taken for, and why."""

from dataclasses import dataclass

from omisig.cohort import Cohort


@dataclass(frozen=True)
class ReadPlan:
    format: str
    orientation: str | None
    orientation_evidence: str
    samples: dict[str, str]
    """The role of each."""
    features: list[str]
    sample_data: list[str]
    annotations: list[str]
    left_out: dict[str, list[str]]
    """By reason."""

    @classmethod
    def of(cls, cohort: Cohort) -> ReadPlan:
        return cls(
            cohort.format,
            cohort.orientation,
            cohort.orientation_evidence,
            cohort.roles.to_dict(),
            cohort.values.columns.tolist(),
            cohort.samples.columns.tolist(),
            cohort.annotations.columns.tolist(),
            cohort.left_out,
        )
