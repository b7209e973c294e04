"""What the quality controls and blanks of a run say about its features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omisig.cohort import BLANK, QC, SAMPLE, Cohort
from omisig.core.arrays import Floats, Mask
from omisig.dataset.columns import sample_column
from omisig.dataset.design import injection_positions
from omisig.findings import Finding, note, warning
from omisig.preprocessing.drift import FEWEST_FOR_A_CURVE, FEWEST_FOR_A_LEVEL, correct_drift
from omisig.settings import Columns
from omisig.spelling import label_key


@dataclass(frozen=True)
class Injections:
    values: pd.DataFrame
    """Corrected for drift and batch where possible."""
    features: pd.DataFrame
    """reference: the QCs' log level, if a correction was made. variation: their relative SD.
    blank: the level in the blanks."""
    findings: list[Finding]


def pooled_controls(cohort: Cohort, batch: str | None) -> Mask:
    """The QC injections; where they are of several materials, those of the commonest."""
    is_qc = (cohort.roles == QC).to_numpy()
    controls = cohort.samples[is_qc]
    batches = sample_column(controls, batch) if batch else None
    for _, column in controls.items():
        counts = column.value_counts()
        names_controls = (
            1 < len(counts) < len(column) and column.str.contains("qc|pool", case=False).all()
        )
        if names_controls and not _are_vials(column, batches):
            return is_qc & cohort.samples.index.isin(column.index[column == counts.idxmax()])
    return is_qc


def _are_vials(names: pd.Series, batches: pd.Series | None) -> bool:
    """QC1 to QC5 in every batch are one pool. Kits have up to three levels, and repeat one of them."""
    stems = names.str.casefold().str.replace(r"[\W_]*\d+$", "", regex=True)
    if stems.nunique() > 1 or stems.str.contains("level").any():
        return False
    once_a_batch = (
        batches is not None and not pd.concat([names, batches], axis=1).duplicated().any()
    )
    return once_a_batch or names.nunique() > 3


def assess_injections(
    cohort: Cohort, columns: Columns, correct: bool, reference: Floats | None = None
) -> Injections:
    """New samples pass the training QCs' `reference`, which is all NaN if there was none."""
    values, is_qc = cohort.values.to_numpy(), pooled_controls(cohort, columns.batch)
    blanks = np.nan_to_num(values[(cohort.roles == BLANK).to_numpy()])
    blank = np.median(blanks, axis=0).clip(0) if len(blanks) else np.zeros(values.shape[1])
    features = pd.DataFrame({"reference": np.nan, "variation": np.nan, "blank": blank})
    if reference is not None and np.isnan(reference).all():
        return Injections(cohort.values, features, [])
    if is_qc.sum() < FEWEST_FOR_A_LEVEL:
        return Injections(
            cohort.values, features, [] if reference is None else [warning("qcs lacking")]
        )
    if (values[is_qc] < 0).mean() > 0.01:
        return Injections(cohort.values, features, [note("qcs negative")])
    batch = columns.batch if correct else None
    order = columns.order if correct and is_qc.sum() >= FEWEST_FOR_A_CURVE else None
    labels = sample_column(cohort.samples, batch) if batch else pd.Series("", cohort.samples.index)
    positions = injection_positions(sample_column(cohort.samples, order)) if order else None
    batches = pd.factorize(labels.map(label_key))[0]
    found = correct_drift(values, is_qc, batches, positions, reference)
    features["variation"] = found.variation
    if not correct or (positions is None and batches.max() == 0 and reference is None):
        return Injections(cohort.values, features, [])
    code, by = (
        "drift corrected" if order else "levels corrected",
        list(filter(None, (batch, order))),
    )
    findings = [note(code, "correct_drift", count=is_qc.sum(), columns=by)]
    if len(skipped := labels[found.uncorrected & (cohort.roles == SAMPLE)].unique()):
        findings.append(warning("batch uncorrected", batches=list(skipped)))
    corrected = pd.DataFrame(found.values, cohort.values.index, cohort.values.columns)
    return Injections(corrected, features.assign(reference=found.reference), findings)
