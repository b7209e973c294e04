"""Which modules really span blocks.

When blocks are simply concatenated, every module picks up features of other blocks by chance, and
more so the fewer subjects have both.
"""

import numpy as np
from scipy import sparse, stats

from omisig.core.arrays import Floats, Integers, fill_gaps
from omisig.modules.coding_pass import SHARED

_FALSE_SHARING = 0.05


def assign_modules(scaled: Floats, codes: sparse.csc_array, blocks: Integers) -> Integers:
    """Each module's home block, or SHARED.

    A module is shared if its value in its home block alone correlates with some feature of another
    block, in the subjects who have both, beyond what any such pair would by chance (Bonferroni).
    """
    n_modules, sizes = codes.shape[0], np.bincount(blocks)
    homes = (codes**2 @ (np.eye(len(sizes)) / sizes.clip(1))[blocks]).argmax(axis=1)
    observed, filled = ~np.isnan(scaled), fill_gaps(scaled)
    is_shared = np.zeros(n_modules, bool)
    for home in np.unique(homes):
        own, others, modules = np.flatnonzero(blocks == home), blocks != home, homes == home
        rows = np.flatnonzero(observed[:, own].any(axis=1))
        values = filled[np.ix_(rows, own)] @ codes[:, own].tocsr()[np.flatnonzero(modules)].T
        r, counts = _correlations(
            values, filled[np.ix_(rows, others)], observed[np.ix_(rows, others)]
        )
        freedom = np.maximum(counts - 2, 1)
        limit = stats.t.isf(_FALSE_SHARING / 2 / (n_modules * max(others.sum(), 1)), freedom)
        is_shared[modules] = ((r**2 > limit**2 / (limit**2 + freedom)) & (counts > 5)).any(axis=1)
    return np.where(is_shared, SHARED, homes)


def _correlations(complete: Floats, filled: Floats, observed: np.ndarray) -> tuple[Floats, Floats]:
    """Columns of `complete` by columns of `filled`, over each of the latter's observed rows."""
    counts = observed.sum(axis=0).clip(1)
    centred = (filled - filled.sum(axis=0) / counts) * observed
    spread = (complete**2).T @ observed - (complete.T @ observed) ** 2 / counts
    return complete.T @ centred / np.sqrt((spread * (centred**2).sum(axis=0)).clip(1e-18)), counts
