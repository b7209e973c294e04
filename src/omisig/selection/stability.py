"""Stability selection: how often L1 logistic regression picks a feature on half of the samples.

Meinshausen and Bühlmann (2010), with the complementary pairs of Shah and Samworth (2013).
"""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel

# Penalties, as shares of the smallest one that selects nothing on that half.
PATH = np.geomspace(0.9, 0.2, 6)
# Of the penalty. About 1% of selections then differ from those of an exact solution.
_TOLERANCE = 1e-2
_MAX_NEWTON_STEPS = 30
_MAX_SWEEPS = 100


def complementary_halves(
    is_case: Mask, rows: Integers, n_pairs: int, rng: np.random.Generator
) -> Integers:
    """2 n_pairs rows of sample numbers. Each pair is disjoint and stratified by group."""
    sides = []
    for group in (rows[is_case[rows]], rows[~is_case[rows]]):
        group = np.resize(group, max(len(group), 2))
        shuffled = rng.permuted(np.tile(group, (n_pairs, 1)), axis=1)
        sides.append(shuffled[:, : len(group) // 2 * 2].reshape(2 * n_pairs, -1))
    return np.hstack(sides)


def stability_scores(
    values: Floats, is_case: Mask, subsamples: Integers, n_pairs: int, rng: np.random.Generator
) -> Floats:
    """Selection frequency averaged along the path, subsamples by features."""
    scores = np.empty((len(subsamples), values.shape[1]))
    for member, rows in enumerate(subsamples):
        halves = complementary_halves(is_case, rows, n_pairs, rng)
        counts = count_selections(values, is_case, halves, PATH, _TOLERANCE)
        scores[member] = counts.mean(axis=0) / len(halves)
    return scores


@kernel
def count_selections(
    values: Floats, is_case: Mask, halves: Integers, path: Floats, tol: float
) -> Floats:
    """Penalties by features: on how many halves the coefficient is not zero.

    Minimises summed log loss + penalty |w|₁ with a free intercept. The solver works on the features
    that have broken the optimality condition so far, and checks all the others after each solve.
    """
    size, n_features = halves.shape[1], values.shape[1]
    counts, gradient = np.zeros((len(path), n_features)), np.empty(n_features)
    capacity = min(n_features, 4 * size + 64)
    columns, weights = np.empty((capacity, size)), np.empty(capacity)
    working, is_working = np.empty(capacity, np.int64), np.zeros(n_features, np.bool_)
    target, margin, residual = np.empty(size), np.empty(size), np.empty(size)
    scratch = np.empty((3, max(size, capacity)))
    for rows in halves:
        share = 0.0
        for i in range(size):
            target[i] = is_case[rows[i]]
            share += target[i] / size
        for i in range(size):
            margin[i], residual[i] = np.log(share / (1 - share)), target[i] - share
        largest = _gradient(values, rows, residual, gradient)
        n_working = 0
        for step in range(len(path) if largest > 1e-12 else 0):
            penalty, solved = largest * path[step], False
            while True:
                # The worst violators enter first, which keeps the working set small on wide tables.
                bar, before = max(penalty, 0.8 * _worst(gradient, is_working)), n_working
                for j in range(n_features):
                    if abs(gradient[j]) > bar and not is_working[j] and n_working < capacity:
                        is_working[j], working[n_working], weights[n_working] = True, j, 0.0
                        for i in range(size):
                            columns[n_working, i] = values[rows[i], j]
                        n_working += 1
                if solved and n_working == before:
                    break
                _solve(columns, n_working, target, penalty, tol, weights, margin, residual, scratch)
                _gradient(values, rows, residual, gradient)
                solved = True
            for place in range(n_working):
                counts[step, working[place]] += weights[place] != 0
        for place in range(n_working):
            is_working[working[place]] = False
    return counts


@kernel
def _gradient(values: Floats, rows: Integers, residual: Floats, gradient: Floats) -> float:
    """Fills `gradient` and returns its largest size."""
    gradient[:] = 0
    for i in range(len(rows)):
        row, weight = rows[i], residual[i]
        for j in range(len(gradient)):
            gradient[j] += weight * values[row, j]
    largest = 0.0
    for value in gradient:
        largest = max(largest, abs(value))
    return largest


@kernel
def _worst(gradient: Floats, is_working: Mask) -> float:
    worst = 0.0
    for j in range(len(gradient)):
        worst = max(worst, 0.0 if is_working[j] else abs(gradient[j]))
    return worst


@kernel
def _solve(
    columns: Floats,
    n_working: int,
    target: Floats,
    penalty: float,
    tol: float,
    weights: Floats,
    margin: Floats,
    residual: Floats,
    scratch: Floats,
) -> None:
    """Proximal Newton steps. Updates `weights`, `margin` (the linear predictor) and `residual`.

    Each step centres the columns by the Newton weights, which solves for the intercept exactly.
    """
    size = len(target)
    curvature, centre, energy = scratch[0], scratch[1], scratch[2]
    for _ in range(_MAX_NEWTON_STEPS):
        total = shift = 0.0
        for i in range(size):
            fitted = target[i] - residual[i]
            curvature[i] = max(fitted * (1 - fitted), 1e-5)
            total += curvature[i]
            shift += residual[i]
        for i in range(size):
            margin[i] += shift / total
            residual[i] -= curvature[i] * (shift / total)
        for place in range(n_working):
            first = second = 0.0
            for i in range(size):
                first += curvature[i] * columns[place, i]
                second += curvature[i] * columns[place, i] ** 2
            centre[place], energy[place] = first / total, max(second - first**2 / total, 1e-12)
        converged = False
        for sweep in range(_MAX_SWEEPS):
            violation = 0.0
            for place in range(n_working):
                pull = weights[place] * energy[place]
                for i in range(size):
                    pull += columns[place, i] * residual[i]
                new = np.sign(pull) * max(abs(pull) - penalty, 0.0) / energy[place]
                change = new - weights[place]
                if change != 0:
                    weights[place], middle = new, centre[place]
                    violation = max(violation, abs(change) * energy[place])
                    for i in range(size):
                        moved = change * (columns[place, i] - middle)
                        margin[i] += moved
                        residual[i] -= curvature[i] * moved
            if violation <= tol * penalty:
                converged = sweep == 0
                break
        for i in range(size):
            residual[i] = target[i] - 1 / (1 + np.exp(-margin[i]))
        if converged:
            return
