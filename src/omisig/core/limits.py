"""Numbers that no measurement reaches."""

import numpy as np

# Squares of larger ones overflow, and some instruments write such values as fillers.
LARGEST_VALUE = 1e30


def holds_huge(values: np.ndarray) -> bool:
    highest, lowest = (pick.reduce(values, None, initial=0) for pick in (np.fmax, np.fmin))
    return bool(max(highest, -lowest) >= LARGEST_VALUE)
