"""What the quality controls and blanks of a run say about its features."""

import numpy as np
import pandas as pd

from omisig.cohort import BLANK, QC, SAMPLE, Cohort
from omisig.core.arrays import Floats, Mask
from omisig.errors import listing
from omisig.preprocessing.drift import FEWEST_FOR_A_CURVE, FEWEST_FOR_A_LEVEL, correct_drift
from omisig.settings import Labels
from omisig.spelling import label_key
from omisig.study.columns import sample_column
from omisig.study.design import design_column, injection_positions
from omisig.study.log import Log


def pooled_controls(cohort: Cohort, batch: str | None) -> Mask:
    """The QC injections; where they are of several materials, those of the commonest."""
    is_control = (cohort.roles == QC).to_numpy()
    controls = cohort.samples[is_control]
    batches = sample_column(controls, batch) if batch else None
    for _, column in controls.items():
        counts = column.value_counts()
        names_controls = (
            1 < len(counts) < len(column) and column.str.contains("qc|pool", case=False).all()
        )
        if names_controls and not _are_vials(column, batches):
            return is_control & cohort.samples.index.isin(column.index[column == counts.idxmax()])
    return is_control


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
    cohort: Cohort, settings: Labels, correct: bool, log: Log, reference: Floats | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The values, corrected for drift and batch where possible, and for each feature:

    reference: the controls' log level, if a correction was made. variation: their relative SD.
    blank: its level in the blanks.
    """
    batch, order = (design_column(settings, cohort.design, role) for role in ("batch", "order"))
    values, is_control = cohort.values.to_numpy(), pooled_controls(cohort, batch)
    blanks = np.nan_to_num(values[(cohort.roles == BLANK).to_numpy()])
    blank = np.median(blanks, axis=0).clip(0) if len(blanks) else np.zeros(values.shape[1])
    features = pd.DataFrame({"reference": np.nan, "variation": np.nan, "blank": blank})
    if reference is not None and np.isnan(reference).all():
        return cohort.values, features
    if is_control.sum() < FEWEST_FOR_A_LEVEL:
        if reference is not None:
            log.warnings.append(
                "The training samples were corrected from pooled QC injections, and this table has "
                "none. Its drift and batch level stay in the predictions."
            )
        return cohort.values, features
    if (values[is_control] < 0).mean() > 0.01:
        log.notes.append("The QC injections hold negative values, so they were not used.")
        return cohort.values, features
    order = order if is_control.sum() >= FEWEST_FOR_A_CURVE else None
    labels = (
        sample_column(cohort.samples, batch)
        if batch and correct
        else pd.Series("", cohort.samples.index)
    )
    positions = (
        injection_positions(sample_column(cohort.samples, order)) if order and correct else None
    )
    batches = pd.factorize(labels.map(label_key))[0]
    found = correct_drift(values, is_control, batches, positions, reference)
    features["variation"] = found.variation
    if not correct or (positions is None and batches.max() == 0 and reference is None):
        return cohort.values, features
    by = " and ".join(repr(name) for name in (batch, order) if name)
    what = "Levels and drift were" if order else "Levels, but not drift along the run, were"
    log.notes.append(
        f"{what} corrected from {is_control.sum()} QC injections{by and ', by ' + by}."
    )
    if len(skipped := labels[found.uncorrected & (cohort.roles == SAMPLE)].unique()):
        log.warnings.append(f"Batch {listing(skipped)} has too few QC injections to be corrected.")
    corrected = pd.DataFrame(found.values, cohort.values.index, cohort.values.columns)
    return corrected, features.assign(reference=found.reference)
