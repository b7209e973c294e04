"""Gaussian kernel ridge regression on the labels, with the groups weighing equally."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from omisig.core.arrays import Floats, Integers
from omisig.core.distances import likeness
from omisig.core.jit import kernel

# Of the kernel's mean variance, per sample.
RIDGE = 0.3
# Beyond the first number of samples, the second number of them stands for all (Nyström).
EXACT_UP_TO, LANDMARKS = 1200, 600


class Kernels(NamedTuple):
    """Each has one entry for each fit."""

    grams: Floats
    """Samples by support."""
    stretches: Floats
    supports: Floats

    @property
    def last(self) -> tuple[Floats, Floats]:
        return self.stretches[-1], self.supports[-1]


class Problems(NamedTuple):
    """Fits by samples. Weights may be zero."""

    targets: Floats
    weights: Floats


def gaussian_kernels(values: Floats, columns: Integers, emphasis: Floats) -> Kernels:
    """One for each row of `columns`, whose features count as much as that row of `emphasis`.

    `values` are standardised. The stretch is the emphasis, scaled to make the mean squared distance 1.
    Single precision is enough, since the ridge keeps the problem well posed.
    """
    points = np.empty((len(columns), len(values), columns.shape[1]), np.float32)
    stretches = emphasis * _stretch(values, columns.astype(np.uint32), emphasis, points)[:, None]
    supports = points
    if len(values) > EXACT_UP_TO:
        supports = points.take(np.linspace(0, len(values) - 1, LANDMARKS).astype(int), axis=1)
    return Kernels(likeness(points, supports), stretches, supports)


@kernel
def _stretch(values: Floats, columns: Integers, emphasis: Floats, points: Floats) -> Floats:
    """Sets the points, and returns each fit's factor on the emphasis."""
    n_fits, n_samples, width = points.shape
    factors = np.empty(n_fits)
    for fit in range(n_fits):
        total = 0.0
        for i in range(n_samples):
            if width < values.shape[1]:
                for j in range(width):
                    points[fit, i, j] = values[i, columns[fit, j]] * emphasis[fit, j]
            else:  # Without the lookup, this one is vectorised.
                for j in range(width):
                    points[fit, i, j] = values[i, j] * emphasis[fit, j]
            length = np.float32(0)
            for j in range(width):
                length += points[fit, i, j] * points[fit, i, j]
            total += float(length)
        factor = np.float32(1 / np.sqrt(2 * max(total / n_samples, 1e-12)))
        factors[fit] = factor
        for i in range(n_samples):
            for j in range(width):
                points[fit, i, j] *= factor
    return factors


def solve_kernel_ridges(kernels: Kernels, problems: Problems) -> tuple[Floats, Floats, Floats]:
    """For each problem: the coefficients, the intercept, and the scores of all samples.

    Minimises Σ weight (target - f)² + ridge |f|², with a free intercept. One kernel may serve all.
    """
    grams, n_fits = kernels.grams, len(problems.weights)
    coefficients, intercepts = np.zeros((n_fits, grams.shape[2])), np.empty(n_fits)
    if grams.shape[1] == grams.shape[2]:
        _solve_exactly(grams, *problems, coefficients, intercepts)
    else:
        among_supports = likeness(kernels.supports, kernels.supports)
        for fit, problem in enumerate(zip(*problems, strict=True)):
            own = fit % len(grams)
            solved = _solve_on_landmarks(grams[own], among_supports[own], *problem)
            coefficients[fit], intercepts[fit] = solved
    scores = (grams @ coefficients[:, :, None].astype(np.float32))[:, :, 0]
    return coefficients, intercepts, scores + intercepts[:, None]


def _solve_on_landmarks(
    gram: Floats, among_support: Floats, target: Floats, weights: Floats
) -> tuple[Floats, float]:
    centre, used = weights.astype(np.float32) @ gram, np.flatnonzero(weights)
    roots, rows = np.sqrt(weights[used], dtype=np.float32), gram[used]
    rows -= centre
    rows *= roots[:, None]
    ridge = RIDGE * max(1 - float(centre.mean()), 1e-6) / len(used)
    normal = np.multiply(among_support, ridge, dtype=float)
    normal += rows.T @ rows
    normal.flat[:: len(normal) + 1] += 1e-3 * ridge
    moments = (roots * target[used]).astype(np.float32) @ rows
    coefficients = lapack.dposv(normal.T, moments, overwrite_a=True)[1]
    return coefficients, float(-centre @ coefficients)


@kernel
def _solve_exactly(
    grams: Floats, targets: Floats, weights: Floats, coefficients: Floats, intercepts: Floats
) -> None:
    for fit in range(len(weights)):
        gram = grams[fit % len(grams)]
        intercepts[fit] = _solve_one(gram, targets[fit], weights[fit], coefficients[fit])


@kernel
def _solve_one(gram: Floats, target: Floats, weights: Floats, coefficients: Floats) -> float:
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
