"""Whether values fall into two clouds, with a thinner stretch between them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats

FEWEST_VALUES = 20
_BINS, _WINDOWS, _DRAWS = 24, (3, 5, 8), 3999


class Valley(NamedTuple):
    p: float
    place: float


def find_valley(values: Floats) -> Valley:
    """Of all shapes with one peak, a flat one gives the deepest valleys by chance, so that is the null."""
    values = np.sort(values[np.isfinite(values)])
    # A detection floor is no cloud, and nor are the steps of a rounded value.
    values = values[values > values[0]] if len(values) > 1 and values[1] == values[0] else values
    if len(values) < FEWEST_VALUES or 2 * len(np.unique(values)) < len(values):
        return Valley(1.0, np.nan)
    trimmed = len(values) // 30
    counts, edges = np.histogram(values[trimmed : len(values) - trimmed], _BINS)
    depths = _depths(counts[None])[0]
    as_deep = (_null(int(counts.sum())) >= depths.max()).sum()
    return Valley(
        (1 + as_deep) / (1 + _DRAWS), float(edges[depths.argmax() : depths.argmax() + 2].mean())
    )


def _depths(counts: np.ndarray) -> Floats:
    """For a window around each bin: how far it lies below the fullest on either side, in SDs."""
    totals, depths = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))), np.zeros(counts.shape)
    for width in _WINDOWS:
        sums = totals[:, width:] - totals[:, :-width]
        left = np.maximum.accumulate(sums, axis=1)[:, : -2 * width]
        right = np.maximum.accumulate(sums[:, ::-1], axis=1)[:, ::-1][:, 2 * width :]
        lower, middle = np.minimum(left, right), sums[:, width:-width]
        own = depths[:, width + width // 2 :][:, : middle.shape[1]]
        np.maximum(own, (lower - middle) / np.sqrt(lower + middle + 1), out=own)
    return depths


@cache
def _null(size: int) -> Floats:
    flat = np.random.default_rng(0).multinomial(size, np.full(_BINS, 1 / _BINS), _DRAWS)
    return _depths(flat).max(axis=1)
