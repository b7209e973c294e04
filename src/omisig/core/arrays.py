"""Array types, and per-feature statistics over the observed cells."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from omisig.core.jit import kernel

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]


class Summary(NamedTuple):
    """One entry per feature. An empty feature has mean 0 and SD 0."""

    observed: Floats
    mean: Floats
    sd: Floats
    minimum: Floats
    maximum: Floats

    @property
    def varies(self) -> Mask:
        # Relative, so that what rounding leaves of a constant feature is not taken for variation.
        return self.sd > 1e-12 * np.abs(self.mean)

    @property
    def divisor(self) -> Floats:
        return np.where(self.varies, self.sd, 1.0)


def summarise(values: Floats) -> Summary:
    return Summary(*_summarise(np.ascontiguousarray(values, dtype=np.float64)))


def fill_gaps(values: Floats, fill: Floats | float = 0.0) -> Floats:
    """A copy in which NaN is replaced by its feature's fill, several times quicker than np.where."""
    filled, fills = np.empty(values.shape), np.empty(values.shape[1])
    fills[:] = fill
    _fill_gaps(np.ascontiguousarray(values, dtype=np.float64), fills, filled)
    return filled


def mean_of_known(values: Floats, axis: int = 0) -> Floats:
    """NaN, and no warning, where none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.isfinite(values).sum(axis)


def row_medians(values: Floats) -> Floats:
    """Over the observed cells; NaN for an empty row."""
    ordered, rows = np.sort(values, axis=1), np.arange(len(values))
    observed = np.count_nonzero(ordered == ordered, axis=1)
    return (ordered[rows, np.maximum(observed - 1, 0) // 2] + ordered[rows, observed // 2]) / 2


@kernel
def _fill_gaps(values: Floats, fills: Floats, filled: Floats) -> None:
    for i in range(len(values)):
        for j in range(len(fills)):
            filled[i, j] = values[i, j] if values[i, j] == values[i, j] else fills[j]


@kernel
def _summarise(values: Floats) -> Floats:
    """One row for each field of Summary."""
    n_samples, n_features = values.shape
    observed, mean, squares = np.zeros(n_features), np.zeros(n_features), np.zeros(n_features)
    minimum, maximum = np.full(n_features, np.inf), np.full(n_features, -np.inf)
    for i in range(n_samples):
        for j in range(n_features):
            value = values[i, j]
            observed[j] += value == value
            mean[j] += value if value == value else 0.0
            minimum[j] = value if value < minimum[j] else minimum[j]
            maximum[j] = value if value > maximum[j] else maximum[j]
    for j in range(n_features):
        mean[j] /= max(observed[j], 1.0)
    for i in range(n_samples):
        for j in range(n_features):
            deviation = values[i, j] - mean[j]
            squares[j] += deviation * deviation if deviation == deviation else 0.0
    fields = np.empty((5, n_features))
    for j in range(n_features):
        fields[0, j], fields[1, j] = observed[j], mean[j]
        fields[2, j] = np.sqrt(squares[j] / max(observed[j], 1.0))
        fields[3, j], fields[4, j] = minimum[j], maximum[j]
    return fields
