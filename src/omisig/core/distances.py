"""Squared distances between rows, and the Gaussian kernel."""

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.jit import kernel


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
