"""Telling a training sample by its values, without keeping its id or those values."""

from zlib import crc32

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.operations.base import stored

_MOST_SETS, _IN_A_SET = 8, 6
# Few digits survive a table that was saved again. A narrow one needs more to tell samples apart.
_DIGITS, _DIGITS_IF_NARROW = 3, 5
_FEWEST_TO_BE_SURE = 3


@stored("fingerprints")
class Fingerprints:
    columns: Integers
    """Sets by their features, among the raw ones."""
    digits: int
    hashes: Integers
    """Sorted. One for each training sample and set, unless several samples shared it."""

    @classmethod
    def of(cls, raw: Floats, usable: Integers) -> Fingerprints:
        n_sets = int(np.clip(len(usable) // _IN_A_SET, 1, _MOST_SETS))
        count = min(len(usable), n_sets * _IN_A_SET)
        columns = usable[np.linspace(0, len(usable) - 1, count).astype(int)].reshape(n_sets, -1)
        digits = _DIGITS if n_sets > 1 else _DIGITS_IF_NARROW
        hashes, counts = np.unique(_hashes(raw, columns, digits), return_counts=True)
        return cls(columns, digits, hashes[(counts == 1) & (hashes >= 0)])

    def recognises(self, raw: Floats) -> Mask:
        matches = np.isin(_hashes(raw, self.columns, self.digits), self.hashes).sum(axis=1)
        found = matches >= min(2, len(self.columns))
        # One or two values can be equal by chance, but hardly in most samples.
        return found & (self.columns.size >= _FEWEST_TO_BE_SURE or found.mean() > 0.5)


NO_FINGERPRINTS = Fingerprints(np.zeros((1, 0), int), _DIGITS, np.empty(0, int))


def _hashes(raw: Floats, columns: Integers, digits: int) -> Integers:
    """Samples by sets, with -1 where most of a set is missing or zero."""
    values = np.nan_to_num(raw[:, columns]) + 0.0
    line = f"%.{digits - 1}e " * columns.shape[1]
    hashes = [
        [crc32((line % tuple(one)).encode(), number) for number, one in enumerate(row)]
        for row in values.tolist()
    ]
    return np.where(2 * (values != 0).sum(axis=2) > columns.shape[1], hashes, -1)
