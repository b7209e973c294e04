"""Columns from another source than the rest, such as clinical assays pasted beside proteins."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.core.arrays import row_medians
from omisig.readers.cells.grid import Grid

_USUAL_SHARE, _FEWEST_USUAL, _TIMES_APART = 0.8, 10, 100
_ENOUGH_SAMPLES = 25


def foreign_columns(samples: Grid, names: list[str], candidates: np.ndarray) -> np.ndarray:
    """Those whose name has another form than nearly all, and whose size is far outside the others'."""
    foreign = np.zeros(len(names), bool)
    if candidates.sum() <= _FEWEST_USUAL:
        return foreign
    columns = np.flatnonzero(candidates)
    forms = pc.replace_substring_regex(pa.array(names, pa.string()).take(columns), r"\d+", "0")
    codes = forms.dictionary_encode().indices.to_numpy()
    is_usual = codes == np.bincount(codes).argmax()
    if not _USUAL_SHARE <= is_usual.mean() < 1:
        return foreign
    values = np.abs(samples[:_ENOUGH_SAMPLES, columns].plain_numbers.T)
    sizes = row_medians(np.where(values > 0, values, np.nan))
    least, most = np.fmin.reduce(sizes[is_usual]), np.fmax.reduce(sizes[is_usual])
    foreign[columns] = (sizes < least / _TIMES_APART) | (sizes > most * _TIMES_APART)
    return foreign
