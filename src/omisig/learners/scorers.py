"""Fitted scoring rules, as plain arrays that a model file can hold."""

from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel


def balanced_weights(is_case: Mask, weights: Floats) -> Floats:
    """Each row of `weights`, scaled to sum to a half in each group."""
    cases, controls = weights * is_case, weights * ~is_case
    return (cases / cases.sum(-1, keepdims=True) + controls / controls.sum(-1, keepdims=True)) / 2


def closeness(rows: Floats, others: Floats) -> Floats:
    """Rows by others: minus the squared distance."""
    others = others.astype(rows.dtype, copy=False)
    products = rows @ others.T
    _less_norms(products, np.ascontiguousarray(rows), np.ascontiguousarray(others))
    return products


def likeness(rows: Floats, others: Floats) -> Floats:
    """The Gaussian kernel."""
    exponents = closeness(rows, others)
    return np.exp(exponents, out=exponents)


@kernel
def _less_norms(products: Floats, rows: Floats, others: Floats) -> None:
    norms = np.empty(len(rows) + len(others), products.dtype)
    for i in range(len(norms)):
        point, total = rows[i] if i < len(rows) else others[i - len(rows)], norms.dtype.type(0)
        for j in range(len(point)):
            total += point[j] * point[j]
        norms[i] = total
    of_others = norms[len(rows) :]
    for i in range(len(rows)):
        for j in range(len(others)):
            products[i, j] += products[i, j] - norms[i] - of_others[j]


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
        return likeness(points, self.support)

    def __call__(self, values: Floats) -> Floats:
        return self.kernel(values) @ self.coefficients + self.intercept
