"""Is it biology? The group against each covariate and against missingness, before any model."""

import numpy as np
import pandas as pd
from scipy import stats

from omisig.biology.contrast import q_values
from omisig.core.arrays import Floats, Mask
from omisig.core.days import DAY_ZERO
from omisig.evaluation.folds import Plan
from omisig.evaluation.permutation import permuted_labels
from omisig.readers.covariates import holds_dates
from omisig.study.columns import sample_column
from omisig.study.data import StudyData

_PERMUTATIONS = 999
# A covariate that explains this share of the group leaves too little to tell them apart.
INSEPARABLE = 0.5
MISSINGNESS = "share of values missing or zero"


def _basis(column: pd.Series) -> Floats:
    """Orthonormal, centred columns that span a covariate's ranks or its categories."""
    if column.dtype == np.float64:
        design = column.rank().fillna((column.count() + 1) / 2).to_numpy()[:, None]
    else:
        design = pd.get_dummies(column, dtype=float).to_numpy()
    axes, sizes, _ = np.linalg.svd(design - design.mean(axis=0), full_matrices=False)
    return axes[:, sizes > 1e-8]


def _explained(labels: Floats, basis: Floats) -> Floats:
    centred = labels - labels.mean(axis=1, keepdims=True)
    return ((centred @ basis) ** 2).sum(axis=1) / (centred**2).sum(axis=1)


def _describe(column: pd.Series, dated: bool) -> str:
    if column.dtype != np.float64:
        counts = column.value_counts().sort_index()
        shown = [f"{label}: {count}" for label, count in counts.items()]
        return ", ".join(shown[:8]) + (", …" if len(shown) > 8 else "")
    if not column.count():
        return ""
    mean, sd, low, high = column.agg(["mean", "std", "min", "max"]).fillna(0)
    if dated:
        middle, first, last = (DAY_ZERO + pd.to_timedelta([mean, low, high], "D")).date
        return f"{middle} (SD {sd:.0f} days, {first} to {last})"
    return (
        f"{mean:.5g} (SD {sd:.3g}, {low:.5g} to {high:.5g})"
        if mean > 1e3
        else f"{mean:.3g} (SD {sd:.2g}, {low:.3g} to {high:.3g})"
    )


def check_confounding(data: StudyData, seed: int) -> pd.DataFrame:
    """The cohort table, with a permutation test by subject for each row. Adds to the warnings."""
    is_case, undetected, presence = data.is_case, data.undetected, data.matrix.presence
    covariates = data.covariates.copy()
    share = undetected.sum(axis=1) / (presence @ np.bincount(data.matrix.block_numbers))
    if np.ptp(share) > 0:
        covariates[MISSINGNESS] = share
    lacked = {
        f"having the block {name}": has
        for name, has in zip(data.block_names, presence.T, strict=True)
        if not has.all()
    }
    for name, has in lacked.items():
        covariates[name] = pd.Series(np.where(has, "yes", "no"), covariates.index, object)
    everyone = Plan(is_case, data.matrix.subjects, None, np.zeros((1, len(is_case)), int), seed)
    draws = range(_PERMUTATIONS if covariates.shape[1] else 0)
    labels = np.array(
        [is_case, *(permuted_labels(everyone, number) for number in draws)], dtype=float
    )
    rows = []
    for name, column in covariates.items():
        explained = _explained(labels, _basis(column))
        by_chance = explained[1:].mean()
        dated = name in data.covariates and holds_dates(sample_column(data.samples, name))
        rows.append(
            {
                "covariate": name,
                "cases": _describe(column[is_case], dated),
                "controls": _describe(column[~is_case], dated),
                "adjusted": name in data.matrix.covariates,
                "explained": max(explained[0] - by_chance, 0) / max(1 - by_chance, 1e-9),
                "p_value": (explained >= explained[0] - 1e-12).mean(),
            }
        )
    columns = ["covariate", "cases", "controls", "adjusted", "explained", "p_value"]
    table = pd.DataFrame(rows, columns=columns)
    of_blocks = table["covariate"].isin(lacked)
    table["inseparable"] = (
        (table["explained"] >= INSEPARABLE) & (table["p_value"] < 0.05) & ~of_blocks
    )
    for row in table.query("p_value < 0.05").itertuples():
        if of_blocks[row.Index]:
            data.log.warnings.append(
                f"The groups differ in {row.covariate} (p = {row.p_value:.2g}). The consensus model "
                "does not use that as evidence; any other model may."
            )
        else:
            data.log.warnings.append(
                _warning(row.covariate, row.p_value, row.adjusted, row.inseparable)
            )
    if uneven := _unevenly_detected(undetected, data):
        data.log.warnings.append(
            f"{uneven} features are missing or zero more often in one group (q < 0.05). That can "
            "be a low concentration, or a difference in how the groups were measured."
        )
    return table


def _warning(name: str, p: float, adjusted: bool, inseparable: bool) -> str:
    subject = f"The {name}" if name == MISSINGNESS else repr(name)
    if inseparable:
        return f"{subject} cannot be separated from the group, so any signal may be its effect."
    remedy = "It was adjusted for." if adjusted else "The model may be using it."
    return f"{subject} differs between the groups (p = {p:.2g}). {remedy}"


def _unevenly_detected(undetected: Mask, data: StudyData) -> int:
    """Fisher's exact test for each feature, on each subject's first sample."""
    subjects = data.matrix.subjects
    rows = slice(None) if subjects is None else np.unique(subjects, return_index=True)[1]
    undetected, is_case = undetected[rows], data.is_case[rows]
    presence, blocks = data.matrix.presence[rows], data.matrix.block_numbers
    sizes = presence.sum(axis=0)[blocks], presence[is_case].sum(axis=0)[blocks]
    counts = np.column_stack([undetected[is_case].sum(axis=0), undetected.sum(axis=0), *sizes])
    distinct, position = np.unique(counts[counts[:, 1] > 0], axis=0, return_inverse=True)
    chance = stats.hypergeom(distinct[:, 2], distinct[:, 1], distinct[:, 3])
    p = 2 * np.minimum(chance.cdf(distinct[:, 0]), chance.sf(distinct[:, 0] - 1))
    return int((q_values(p.clip(0, 1)[position]) < 0.05).sum())
