"""Gaussian kernel ridge regression on the labels, with the groups weighing equally."""

import numpy as np
from scipy.linalg import lapack

from omisig.core.arrays import Floats
from omisig.core.distances import likeness
from omisig.core.jit import kernel

# Of the kernel's mean variance, per sample.
RIDGE = 0.3
# Beyond the first number of samples, the second number of them stands for all (Nyström).
EXACT_UP_TO, LANDMARKS = 1200, 600


def gaussian_kernel(values: Floats, emphasis: Floats) -> tuple[Floats, Floats, Floats]:
    """Samples by support, the support, and each feature's stretch.

    `values` are centred. The stretch is the emphasis, scaled to make the mean squared distance 1.
    Single precision is enough, since the ridge keeps the problem well posed.
    """
    points = np.empty(values.shape, np.float32)
    stretch = emphasis * _stretch(values, emphasis, points)
    few = len(points) <= EXACT_UP_TO
    support = points if few else points[np.linspace(0, len(points) - 1, LANDMARKS).astype(int)]
    return likeness(points, support), support, stretch


@kernel
def _stretch(values: Floats, emphasis: Floats, points: Floats) -> float:
    """Sets the points, and returns the factor on the emphasis."""
    total = 0.0
    for i in range(len(values)):
        for j in range(len(emphasis)):
            total += (values[i, j] * emphasis[j]) ** 2
    factor = 1 / np.sqrt(2 * max(total / len(values), 1e-12))
    for i in range(len(values)):
        for j in range(len(emphasis)):
            points[i, j] = values[i, j] * emphasis[j] * factor
    return factor


def solve_kernel_ridge(
    gram: Floats, support: Floats, target: Floats, weights: Floats
) -> tuple[Floats, float]:
    """Minimises Σ weight (target - f)² + ridge |f|², with a free intercept. Weights may be zero."""
    if len(support) == len(gram):
        exact = np.zeros(len(gram))
        return exact, _solve_exactly(gram, target, weights, exact)
    centre = weights @ gram
    rows = (gram - centre.astype(np.float32)) * np.sqrt(weights, dtype=np.float32)[:, None]
    among_support = likeness(support, support)
    ridge = RIDGE * max(1 - centre.mean(), 1e-6) / np.count_nonzero(weights)
    normal = rows.T @ rows + ridge * (among_support + 1e-3 * np.eye(len(support)))
    coefficients = lapack.dposv(normal, (np.sqrt(weights) * target) @ rows)[1]
    return coefficients, float(-centre @ coefficients)


@kernel
def _solve_exactly(gram: Floats, target: Floats, weights: Floats, coefficients: Floats) -> float:
    """Sets the coefficients of the weighted rows, and returns the intercept."""
    rows = np.flatnonzero(weights)
    size, likeness = len(rows), 0.0
    system = np.empty((size, size), np.float32)
    for a in range(size):
        for b in range(size):
            system[a, b] = gram[rows[a], rows[b]]
            likeness += weights[rows[a]] * weights[rows[b]] * system[a, b]
    solved = np.ones((2, size))
    for a in range(size):
        system[a, a] += RIDGE * max(1 - likeness, 1e-6) / (size * weights[rows[a]])
        solved[0, a] = target[rows[a]]
    lower = np.linalg.cholesky(system.T)
    for side in range(2):
        for a in range(size):
            solved[side, a] /= lower[a, a]
            known = solved[side, a]
            for b in range(a + 1, size):
                solved[side, b] -= lower[b, a] * known
        for a in range(size - 1, -1, -1):
            total = solved[side, a]
            for b in range(a + 1, size):
                total -= lower[b, a] * solved[side, b]
            solved[side, a] = total / lower[a, a]
    # The intercept is what makes the coefficients sum to zero.
    intercept = solved[0].sum() / solved[1].sum()
    for a in range(size):
        coefficients[rows[a]] = solved[0, a] - intercept * solved[1, a]
    return intercept
