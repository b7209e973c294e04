"""Student's t and the Fisher score, which both come from the two groups' means and variances."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel

_FEATURES_AT_ONCE = 256


def t_scores(values: Floats, is_case: Mask, subsamples: Integers) -> Floats:
    """|t| with a pooled variance, subsamples by features."""
    return np.sqrt(fisher_scores(values, is_case, subsamples) * max(subsamples.shape[1] - 2, 1))


@kernel
def fisher_scores(values: Floats, is_case: Mask, subsamples: Integers) -> Floats:
    """Between-group over within-group sum of squares, subsamples by features."""
    n_subsamples, size = subsamples.shape
    scores = np.empty((n_subsamples, values.shape[1]))
    sums, squares = np.empty((2, _FEATURES_AT_ONCE)), np.empty(_FEATURES_AT_ONCE)
    for start in range(0, values.shape[1], _FEATURES_AT_ONCE):
        stop = min(start + _FEATURES_AT_ONCE, values.shape[1])
        for member in range(n_subsamples):
            sums[:] = 0
            squares[:] = 0
            n_cases = 0
            # Measured from one of the rows, a constant feature sums to exactly zero.
            origin = values[subsamples[member, 0], start:stop]
            for row in subsamples[member]:
                n_cases += is_case[row]
                cells, group_sums = values[row, start:stop], sums[np.int64(is_case[row])]
                for j in range(stop - start):
                    group_sums[j] += cells[j] - origin[j]
                    squares[j] += (cells[j] - origin[j]) ** 2
            n_controls, out = size - n_cases, scores[member, start:stop]
            for j in range(stop - start):
                control, case = sums[0, j] / n_controls, sums[1, j] / n_cases
                within = squares[j] - control * sums[0, j] - case * sums[1, j]
                between = (case - control) ** 2 * (n_cases * n_controls / size)
                out[j] = between / max(within, 1e-12 * squares[j] + 1e-300)
    return scores
