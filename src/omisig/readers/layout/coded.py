"""Find clinical columns by their values, whatever they are called."""

import numpy as np

from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import LOCAL_NUMBER

_FEWEST_SAMPLES, _LIMIT = 12, 100


def coded_columns(block: Grid, is_feature: np.ndarray) -> np.ndarray:
    """Which features are small whole numbers, as scores and codes are, unlike the measurements."""
    coded, values = np.zeros_like(is_feature), block.plain_numbers
    if len(values) < _FEWEST_SAMPLES:
        return coded
    # A few rows rule out nearly every column, so a wide table is not read again.
    first = values[:_FEWEST_SAMPLES]
    columns = np.flatnonzero(
        is_feature & ~((first != np.round(first)) & (first == first)).any(axis=0)
    )
    columns = columns[~(np.abs(first[:, columns]) >= _LIMIT).any(axis=0)]
    if not len(columns):
        return coded
    values = np.nan_to_num(values)
    small = (values == np.round(values)) & (np.abs(values) < _LIMIT)
    unread = (block.kinds == LOCAL_NUMBER).any(axis=0)
    coded = is_feature & ~unread & small.all(axis=0) & (np.count_nonzero(values, axis=0) > 2)
    measured = is_feature & ~coded
    # Counts, and values rounded to two digits, are whole numbers of this size anyway.
    two_digits = measured & (values >= 10) & (values < _LIMIT)
    whole = two_digits & small
    is_usual = whole.any(axis=0).sum() > 2 and 2 * whole.sum() > two_digits.sum()
    return coded & (not is_usual and coded.sum() < measured.sum())
