"""How far new samples lie from the training data."""

import numpy as np

from omisig.core.arrays import Floats, row_medians
from omisig.core.matrix import Matrix
from omisig.errors import InputError

# With fewer values than this, a far-out table may just be a few ill patients.
_ENOUGH_VALUES = 20


def check_scale(raw: Matrix, scales: np.ndarray, distances: Floats) -> None:
    """Refuse a table that is plainly not on the training table's scale."""
    n_values, known = np.isfinite(raw.values).sum(), distances[distances == distances]
    if n_values < _ENOUGH_VALUES or not len(known):
        return
    # A few samples can lie further out than a whole cohort before the scale is to blame.
    if np.median(known) > 5 + 5 / len(known):
        evidence = f"lie {np.median(known):.0f} times as far from the training means as is typical"
    elif (raw.values[:, np.isin(scales, ["raw", "counts"])] < 0).sum() > 0.15 * n_values:
        evidence = "have many negative values, and the model takes raw ones"
    else:
        return
    raise InputError(
        f"These samples {evidence}, so the table is on another scale. Give the values in the "
        "training table's units, logged only if that was."
    )


def deviations(standardised: Matrix) -> Floats:
    """Each sample's median distance from the training means, in SDs. NaN for an empty sample."""
    return row_medians(np.abs(standardised.values))


def typical_and_limit(training: Floats) -> tuple[float, float]:
    """The training samples' median deviation, and the multiple of it beyond which one is outlying."""
    low, median, high = np.sort(training[training == training])[
        np.count_nonzero(training == training) * np.arange(1, 4) // 4
    ]
    # Mostly undetected features sit at their floor, which would make every other value look far.
    typical = max(float(median), 0.4)
    return typical, max(float(high + 3 * (high - low)) / typical, 1.5)
