"""Take out differences in dilution, loading or sequencing depth between samples."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.settings import Normalisation, one_each


def row_medians(values: Floats) -> Floats:
    """Over the observed cells; NaN for an empty row."""
    ordered, rows = np.sort(values, axis=1), np.arange(len(values))
    observed = np.count_nonzero(ordered == ordered, axis=1)
    return (ordered[rows, np.maximum(observed - 1, 0) // 2] + ordered[rows, observed // 2]) / 2


class Normaliser(Step):
    """Bring each sample of a log2 table to a reference that the training samples fix.

    A sample is compared with the reference on the features that it has, so gaps do not shift it.

    Parameters
    ----------
    method
        "pqn": the median ratio to the median profile becomes 1 (probabilistic quotient). "median":
        the sample's median becomes the profile's. "library": its total does. "quantile": its whole
        distribution does. "auto" is "library" for counts in a recipe, and otherwise "none".
    """

    def __init__(self, method: Normalisation | Sequence[Normalisation] = "pqn") -> None:
        self.method = method

    def learn(self, data: Matrix, is_case: Mask) -> None:
        methods = one_each(Normalisation, self.method, len(data.block_columns), "normalise")
        self.counts_ = [scale == "counts" for scale in data.scales or [None] * len(methods)]
        self.methods_ = [
            ("library" if counts else "none") if method == "auto" else method
            for method, counts in zip(methods, self.counts_, strict=True)
        ]
        self.references_ = [
            None if method == "none" else _reference(data.values[:, columns], method)
            for method, columns in zip(self.methods_, data.block_columns, strict=True)
        ]

    def apply(self, data: Matrix) -> Matrix:
        values = data.values
        blocks = zip(data.block_columns, self.methods_, self.references_, self.counts_, strict=True)
        for columns, method, reference, counts in blocks:
            if reference is not None and len(reference):
                values = values.copy() if values is data.values else values
                values[:, columns] = _normalised(values[:, columns], method, reference, counts)
        return data if values is data.values else data.with_values(values)


def _reference(logs: Floats, method: str) -> Floats:
    """One value per feature. For quantiles, that at the feature's place in the median profile."""
    profile = np.nan_to_num(row_medians(logs.T))
    if method != "quantile" or not len(profile):
        return profile
    rows = [np.sort(row[row == row]) for row in logs if (row == row).any()]
    grid = np.linspace(0, 1, len(profile))
    target = np.mean([np.interp(grid, np.linspace(0, 1, len(row)), row) for row in rows], axis=0)
    return target[rankdata(profile, method="ordinal").astype(int) - 1]


def _normalised(logs: Floats, method: str, reference: Floats, counts: bool) -> Floats:
    expected = np.where(np.isnan(logs), np.nan, reference)
    if method == "quantile":
        normalised = logs.copy()
        for row, target in zip(normalised, expected, strict=True):
            if (seen := row == row).any():
                places = np.arange(1, seen.sum() + 1)
                row[seen] = np.interp(rankdata(row[seen]), places, np.sort(target[seen]))
        return normalised
    if method == "library":
        totals = (np.nansum(np.exp2(one) - counts, axis=1).clip(1e-12) for one in (logs, expected))
        shift = np.log2(np.divide(*totals))
    else:
        shift = (
            row_medians(logs - expected)
            if method == "pqn"
            else row_medians(logs) - row_medians(expected)
        )
    if counts:  # A count of zero stays zero, or it would reveal the depth.
        return np.log2((np.exp2(logs) - 1) / np.exp2(shift)[:, None] + 1)
    return logs - shift[:, None]
