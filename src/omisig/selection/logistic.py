"""Logistic or linear elastic nets along a path of penalties, for many subsamples in one call."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel
from omisig.outcomes import Outcome

# Of the penalty. About 1% of selections then differ from those of an exact solution.
TOLERANCE = 1e-2
_MAX_NEWTON_STEPS = 30
_MAX_SWEEPS = 100


@kernel
def logistic_paths(
    values: Floats,
    target: Mask | Floats,
    shares: Floats,
    subsamples: Integers,
    path: Floats,
    ridge: float,
    tol: float,
    is_linear: bool,
) -> Floats:
    """Summed over the subsamples: [selected, coefficient] by penalties by features, then intercept.

    Minimises log loss + penalty (|w|₁ + ridge |w|² / 2), with a free intercept and each group
    weighing half, spread over its samples as `shares` are. `path` holds the penalties as shares of
    the smallest that selects nothing. The solver works on the features that have broken the
    optimality condition so far, and checks all the others after each solve.

    `target` says who is a case. If `is_linear`, it holds numbers, and the loss is half the squared error.
    """
    size, n_features = subsamples.shape[1], values.shape[1]
    totals, gradient = np.zeros((2, len(path), n_features + 1)), np.empty(n_features)
    capacity = n_features if ridge else min(n_features, 4 * size + 64)
    columns, weights = np.empty((capacity, size)), np.empty(capacity + 1)
    working, is_waiting = np.empty(capacity, np.int64), np.ones(n_features)
    # Rows of `state`, one entry per sample.
    state, scratch = np.empty((5, size)), np.empty((2, capacity))
    for member in range(len(subsamples)):
        cases = total = 0.0
        for row in subsamples[member]:
            cases += shares[row] * target[row]
            total += shares[row]
        mean = cases / total if is_linear else 0.5
        for i, row in enumerate(subsamples[member]):
            of_its_kind = total if is_linear else 2 * (cases if target[row] else total - cases)
            state[_TARGET, i], state[_MARGIN, i] = target[row], mean * is_linear
            state[_SHARE, i] = shares[row] / of_its_kind
            state[_RESIDUAL, i] = state[_SHARE, i] * (target[row] - mean)
        largest = worst = _gradient(values, subsamples, member, state, is_waiting, gradient)
        n_working, weights[capacity] = np.int64(0), mean * is_linear
        for step in range(len(path) if largest > 1e-12 else 0):
            penalty, solved = largest * path[step], False
            while not solved or (worst > penalty and n_working < capacity):
                # The worst violators enter first, which keeps the working set small on wide tables.
                bar = max(penalty, 0.8 * worst)
                for j in range(n_features if worst > penalty else 0):
                    if gradient[j] > bar and n_working < capacity:
                        is_waiting[j], working[n_working], weights[n_working] = 0.0, j, 0.0
                        for i in range(size):
                            columns[n_working, i] = values[subsamples[member, i], j]
                        n_working += 1
                _solve(columns, n_working, penalty, ridge, tol, weights, state, scratch, is_linear)
                worst = _gradient(values, subsamples, member, state, is_waiting, gradient)
                solved = True
            for place in range(n_working):
                totals[0, step, working[place]] += weights[place] != 0
                totals[1, step, working[place]] += weights[place]
            totals[1, step, n_features] += weights[capacity]
        for place in range(n_working):
            is_waiting[working[place]] = 1.0
    return totals


_TARGET, _SHARE, _MARGIN, _RESIDUAL, _CURVATURE = range(5)


@kernel
def _gradient(
    values: Floats,
    subsamples: Integers,
    member: int,
    state: Floats,
    is_waiting: Floats,
    gradient: Floats,
) -> float:
    """Fills in the gradient's size for the features that are waiting, and returns the largest."""
    size = subsamples.shape[1]
    for j in range(len(gradient)):
        gradient[j] = 0
    for i in range(0, size, 2):  # Two rows at a time halve the stores.
        first, second = subsamples[member, i], subsamples[member, min(i + 1, size - 1)]
        one, other = state[_RESIDUAL, i], state[_RESIDUAL, i + 1] if i + 1 < size else 0.0
        for j in range(len(gradient)):
            gradient[j] += one * values[first, j] + other * values[second, j]
    # Non-negative floats order as their bits do, and a maximum of integers vectorises.
    largest = np.int64(0)
    for j in range(len(gradient)):
        gradient[j] = abs(gradient[j]) * is_waiting[j]
        largest = max(largest, np.float64(gradient[j]).view(np.int64))
    return np.int64(largest).view(np.float64)


@kernel
def _solve(
    columns: Floats,
    n_working: int,
    penalty: float,
    ridge: float,
    tol: float,
    weights: Floats,
    state: Floats,
    scratch: Floats,
    is_linear: bool,
) -> None:
    """Proximal Newton steps, which update `weights` (the intercept is last) and `state`.

    Each step centres the columns by the Newton weights, which solves for the intercept exactly.
    """
    size = state.shape[1]
    for _ in range(_MAX_NEWTON_STEPS):
        total = shift = 0.0
        for i in range(size):
            error = abs(state[_RESIDUAL, i]) / state[_SHARE, i]
            curvature = 1.0 if is_linear else max(error * (1 - error), 1e-5)
            state[_CURVATURE, i] = state[_SHARE, i] * curvature
            total += state[_CURVATURE, i]
            shift += state[_RESIDUAL, i]
        weights[-1] += shift / total
        for i in range(size):
            state[_MARGIN, i] += shift / total
            state[_RESIDUAL, i] -= state[_CURVATURE, i] * (shift / total)
        for place in range(n_working):
            first = second = 0.0
            for i in range(size):
                first += state[_CURVATURE, i] * columns[place, i]
                second += state[_CURVATURE, i] * columns[place, i] ** 2
            scratch[0, place], scratch[1, place] = (
                first / total,
                max(second - first**2 / total, 1e-12),
            )
        converged = False
        for sweep in range(_MAX_SWEEPS):
            violation = 0.0
            for place in range(n_working):
                centre, energy = scratch[0, place], scratch[1, place]
                pull = weights[place] * energy
                for i in range(size):
                    pull += columns[place, i] * state[_RESIDUAL, i]
                new = (pull - min(max(pull, -penalty), penalty)) / (energy + ridge * penalty)
                change = new - weights[place]
                if change != 0:
                    weights[place] = new
                    weights[-1] -= change * centre
                    violation = max(violation, abs(change) * energy)
                    for i in range(size):
                        moved = change * (columns[place, i] - centre)
                        state[_MARGIN, i] += moved
                        state[_RESIDUAL, i] -= state[_CURVATURE, i] * moved
            if violation <= tol * penalty:
                converged = sweep == 0
                break
        for i in range(size):
            fitted = state[_MARGIN, i] if is_linear else 1 / (1 + np.exp(-state[_MARGIN, i]))
            state[_RESIDUAL, i] = state[_SHARE, i] * (state[_TARGET, i] - fitted)
        if converged:
            return


def elastic_net(
    values: Floats, outcome: Outcome, shares: Floats, path: Floats, ridge: float
) -> Floats:
    """For each penalty, the coefficients and then the intercept. A share may be zero."""
    target = outcome.is_upper if outcome.has_groups else outcome.target
    rows, is_linear = np.flatnonzero(shares)[None], not outcome.has_groups
    return logistic_paths(values, target, shares, rows, path, ridge, TOLERANCE, is_linear)[1]
