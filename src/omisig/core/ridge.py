"""Coordinates of incomplete samples in a fixed basis."""

from typing import Any

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, fill_gaps

# Up to here, forming every row's system in one product beats a loop over the rows.
_FEW_COMPONENTS = 12


def masked_ridge(values: Floats, basis: Any, ridge: float) -> Floats:
    """For each row x, the z that minimises |x - z @ basis|² over observed cells + ridge |z|².

    `basis` is components by features, dense or sparse in CSC form. Rows are solved independently.
    """
    missing = np.isnan(values)
    normal = _gram(basis) + ridge * np.eye(basis.shape[0])
    targets = fill_gaps(values) @ basis.T
    if len(normal) <= _FEW_COMPONENTS and not sparse.issparse(basis):
        products = (basis[:, None] * basis).reshape(-1, basis.shape[1])
        systems = normal - (missing @ products.T).reshape(-1, *normal.shape)
        return np.linalg.solve(systems, targets[:, :, None])[:, :, 0]
    inverse = np.linalg.inv(normal)
    coordinates = targets @ inverse
    # With more gaps than features, one product for all features is the cheaper.
    pulls = (
        inverse @ basis if missing.sum() > basis.shape[1] and not sparse.issparse(basis) else None
    )
    for row in np.flatnonzero(missing.any(axis=1)):
        gaps = np.flatnonzero(missing[row])
        unseen = basis[:, gaps]
        if unseen.shape[1] < len(normal):
            # Woodbury: a few gaps are a low-rank change to the complete system.
            unseen = unseen.toarray() if sparse.issparse(unseen) else unseen
            pulled = inverse @ unseen if pulls is None else pulls[:, gaps]
            small = np.eye(unseen.shape[1]) - unseen.T @ pulled
            coordinates[row] += pulled @ np.linalg.solve(small, coordinates[row] @ unseen)
        else:
            coordinates[row] = np.linalg.solve(normal - _gram(unseen), targets[row])
    return coordinates


def _gram(basis: Any) -> Floats:
    product = basis @ basis.T
    return product.toarray() if sparse.issparse(product) else product
