"""Many linear SVMs, fitted in one kernel call.

The problem is LIBLINEAR's default: minimise |w|²/2 + C Σ max(0, 1 - y w·x)², with the intercept as
the weight of a constant feature. Newton's method solves it exactly in a few steps (Keerthi and
DeCoste, 2005), because it is a ridge regression on the samples inside the margin.
"""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel
from omisig.operations.votes import LinearMembers

_MAX_STEPS = 100


def fit_svms(
    values: Floats, is_case: Mask, subsamples: Integers, columns: Integers, cost: float
) -> LinearMembers:
    """One SVM for each row of `subsamples`, on the features in that row of `columns`."""
    fitted = _fit(values, is_case, subsamples, columns, float(cost))
    weights = np.zeros((len(columns), values.shape[1]))
    np.put_along_axis(weights, columns, fitted[:, :-1], axis=1)
    return LinearMembers(weights, fitted[:, -1])


@kernel
def _fit(
    values: Floats, is_case: Mask, subsamples: Integers, columns: Integers, cost: float
) -> Floats:
    n_members, size = subsamples.shape
    width = columns.shape[1] + 1
    weights, signed = np.zeros((n_members, width)), np.empty((size, width))
    margin, new_margin = np.empty(size), np.empty(size)
    for member in range(n_members):
        for i in range(size):
            row = subsamples[member, i]
            signed[i, -1] = 1.0 if is_case[row] else -1.0
            for j in range(width - 1):
                signed[i, j] = signed[i, -1] * values[row, columns[member, j]]
            margin[i] = 0
        current = weights[member]
        for _ in range(_MAX_STEPS):
            proposal = _ridge_inside_margin(signed, margin, 1 / (2 * cost))
            settled = True
            for i in range(size):
                total = 0.0
                for j in range(width):
                    total += signed[i, j] * proposal[j]
                new_margin[i] = total
                settled &= (total < 1) == (margin[i] < 1)
            step = 1.0
            start = _objective(current, proposal, margin, new_margin, 0.0, cost)
            while step > 1e-6 and (
                _objective(current, proposal, margin, new_margin, step, cost) > start
            ):
                step /= 2
            for j in range(width):
                current[j] += step * (proposal[j] - current[j])
            for i in range(size):
                margin[i] += step * (new_margin[i] - margin[i])
            if settled:
                break
    return weights


@kernel
def _objective(
    current: Floats, proposal: Floats, margin: Floats, new_margin: Floats, step: float, cost: float
) -> float:
    total = 0.0
    for j in range(len(current)):
        total += (current[j] + step * (proposal[j] - current[j])) ** 2 / 2
    for i in range(len(margin)):
        total += cost * max(0.0, 1 - margin[i] - step * (new_margin[i] - margin[i])) ** 2
    return total


@kernel
def _ridge_inside_margin(signed: Floats, margin: Floats, ridge: float) -> Floats:
    """Regress 1 on the rows inside the margin, in the primal or the dual, whichever is smaller."""
    inside, count = np.empty(signed.shape), 0
    for i in range(len(margin)):
        if margin[i] < 1:
            for j in range(signed.shape[1]):
                inside[count, j] = signed[i, j]
            count += 1
    inside = inside[:count]
    if count == 0:
        return np.zeros(signed.shape[1])
    if count < signed.shape[1]:
        return _solve_with_ridge(inside @ inside.T, np.ones(count), ridge) @ inside
    return _solve_with_ridge(inside.T @ inside, np.ones(count) @ inside, ridge)


@kernel
def _solve_with_ridge(gram: Floats, target: Floats, ridge: float) -> Floats:
    """Cholesky in place: at these sizes, calling LAPACK costs more than the arithmetic."""
    size = len(target)
    for i in range(size):
        gram[i, i] += ridge
        for j in range(i + 1):
            total = gram[i, j]
            for k in range(j):
                total -= gram[i, k] * gram[j, k]
            gram[i, j] = np.sqrt(total) if i == j else total / gram[j, j]
        for k in range(i):
            target[i] -= gram[i, k] * target[k]
        target[i] /= gram[i, i]
    for i in range(size - 1, -1, -1):
        target[i] /= gram[i, i]
        for k in range(i):
            target[k] -= gram[i, k] * target[i]
    return target
