"""Squared distances between rows, and the Gaussian kernel."""

import numpy as np

from omisig.core.arrays import Floats


def closeness(rows: Floats, others: Floats) -> Floats:
    """Rows by others: minus the squared distance. Both may be stacks of tables."""
    others = others.astype(rows.dtype, copy=False)
    products = rows @ others.mT
    own_norms = np.vecdot(rows, rows)
    products += products
    products -= own_norms[..., None]
    products -= (own_norms if others is rows else np.vecdot(others, others))[..., None, :]
    return products


def likeness(rows: Floats, others: Floats) -> Floats:
    """The Gaussian kernel."""
    exponents = closeness(rows, others)
    return np.exp(exponents, out=exponents)
