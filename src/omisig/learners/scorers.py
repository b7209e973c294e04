"""Fitted scoring rules, as plain arrays that a model file can hold."""

from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask


def balanced_weights(is_case: Mask, training: Mask | None = None) -> Floats:
    """Weights that sum to a half in each group, and are 0 outside each row of `training`."""
    training = np.ones(len(is_case), bool) if training is None else training
    cases, controls = training & is_case, training & ~is_case
    return (cases / cases.sum(-1, keepdims=True) + controls / controls.sum(-1, keepdims=True)) / 2


def squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ others.T
    distances *= -2
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances


@dataclass
class LinearScore:
    weights: Floats
    intercept: float

    def __call__(self, values: Floats) -> Floats:
        return values @ self.weights + self.intercept


@dataclass
class KernelScore:
    """Σ coefficient_i exp(-|x - support_i|²) + intercept, with x = values[columns] * stretch."""

    columns: Integers | None
    stretch: Floats
    support: Floats
    coefficients: Floats
    intercept: float

    def kernel(self, values: Floats) -> Floats:
        points = (values if self.columns is None else values[:, self.columns]) * self.stretch
        return np.exp(-squared_distances(points, self.support))

    def __call__(self, values: Floats) -> Floats:
        return self.kernel(values) @ self.coefficients + self.intercept
