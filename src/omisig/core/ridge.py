"""Coordinates of incomplete samples in a fixed basis."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from omisig.core.arrays import Floats


def masked_ridge(values: Floats, basis: Any, ridge: float) -> Floats:
    """For each row x, the z that minimises |x - z @ basis|² over observed cells + ridge |z|².

    `basis` is components by features, dense or sparse in CSC form. Rows are solved independently.
    """
    missing = np.isnan(values)
    normal = _gram(basis) + ridge * np.eye(basis.shape[0])
    inverse = linalg.cho_solve(linalg.cho_factor(normal), np.eye(len(normal)))
    targets = np.where(missing, 0.0, values) @ basis.T
    coordinates = targets @ inverse
    for row in np.flatnonzero(missing.any(axis=1)):
        unseen = basis[:, np.flatnonzero(missing[row])]
        if unseen.shape[1] < len(normal):
            # Woodbury: a few gaps are a low-rank change to the complete system.
            unseen = unseen.toarray() if sparse.issparse(unseen) else unseen
            pulled = inverse @ unseen
            small = np.eye(unseen.shape[1]) - unseen.T @ pulled
            coordinates[row] += pulled @ np.linalg.solve(small, coordinates[row] @ unseen)
        else:
            coordinates[row] = np.linalg.solve(normal - _gram(unseen), targets[row])
    return coordinates


def _gram(basis: Any) -> Floats:
    product = basis @ basis.T
    return product.toarray() if sparse.issparse(product) else product
