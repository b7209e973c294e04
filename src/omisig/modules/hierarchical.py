"""Agglomerative clustering of the features on 1 - r."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from omisig.core.arrays import Floats, Integers
from omisig.core.jit import kernel
from omisig.errors import InputError
from omisig.modules.base import Clusters
from omisig.settings import Linkage, checked

# Up to here the matrix of all distances is the quickest way. Beyond, only complete linkage needs it.
_MATRIX_IS_QUICKER = 1500
COMPLETE_LINKAGE_LIMIT = 10_000
_CORRELATIONS_AT_ONCE = 1 << 22
_RULES = ("single", "complete", "average")
_SINGLE, _COMPLETE = 0, 1


class HierarchicalModules(Clusters):
    """Merge the most correlated features until `n_modules` remain. `labels_` holds their modules.

    Single and average linkage are exact at any width, in memory linear in the features.
    """

    def __init__(self, n_modules: int | None = None, linkage: Linkage = "average") -> None:
        self.n_modules = n_modules
        self.linkage = linkage

    def _cluster(self, features: Floats, n_modules: int) -> Integers:
        linkage = checked(Linkage, self.linkage, "linkage")
        n_features = len(features)
        check_linkage(linkage, n_features)
        if n_modules == n_features:
            return np.arange(n_features)
        unit = features / np.sqrt(features.shape[1])
        if linkage == "complete" or n_features <= _MATRIX_IS_QUICKER:
            parents, heights = np.zeros(n_features, np.int64), np.full(n_features, -np.inf)
            _chain(unit @ unit.T, _RULES.index(linkage), parents, heights)
            roots = np.argsort(heights, kind="stable")[:n_modules]
            parents[roots] = roots
            # Pointer jumping, because `_components` would be a large part of a small table's time.
            for _ in range(n_features.bit_length()):
                parents = parents[parents]
            return parents
        merges = average_merges if linkage == "average" else single_merges
        first, second, correlation = merges(unit.astype(np.float32, order="C"))
        strongest = np.argsort(-correlation, kind="stable")[: n_features - n_modules]
        return _components(first[strongest], second[strongest], n_features)


def check_linkage(linkage: Linkage, n_features: int) -> None:
    if linkage == "complete" and n_features > COMPLETE_LINKAGE_LIMIT:
        raise InputError(
            f"Complete linkage needs every pairwise distance, so it takes at most "
            f"{COMPLETE_LINKAGE_LIMIT:,} features, not {n_features:,}. Use average linkage."
        )


@kernel
def _chain(correlations: Floats, rule: int, parents: Integers, heights: Floats) -> None:
    """Sets the cluster that each one joins, and at what correlation. It overwrites the matrix.

    A cluster goes by its first member. A chain of ever nearer clusters ends in a mutual pair.
    """
    n_features = len(correlations)
    sizes, alive = np.ones(n_features), np.arange(n_features)
    chain, length = np.zeros(n_features, np.int64), 1
    for n_alive in range(n_features, 1, -1):
        while True:
            top = chain[length - 1]
            row = correlations[top]
            row[top] = -np.inf
            # On a tie the chain turns back, or it could go round for ever.
            nearest = before = chain[max(length - 2, 0)]
            best = row[nearest]
            for at in range(n_alive):
                if row[alive[at]] > best:
                    nearest, best = alive[at], row[alive[at]]
            if nearest == before:
                break
            chain[length], length = nearest, length + 1
        kept, gone = min(top, nearest), max(top, nearest)
        parents[gone], heights[gone] = kept, best
        sizes[kept] += sizes[gone]
        share = sizes[gone] / sizes[kept]
        for at in range(n_alive - 1):
            other = alive[at] = alive[at + (alive[at] >= gone)]
            one, two = correlations[kept, other], correlations[gone, other]
            merged = max(one, two) if rule == _SINGLE else min(one, two)
            if rule > _COMPLETE:
                merged = one + share * (two - one)
            correlations[kept, other] = correlations[other, kept] = merged
        length -= 2
        if length < 1:
            chain[0], length = 0, 1


def _components(first: Integers, second: Integers, n_nodes: int) -> Integers:
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1]


def _nearest(points: Floats, queries: Integers, groups: Integers | None) -> tuple[Integers, Floats]:
    """For each query, the point with the largest inner product outside its own group."""
    nearest, product = np.empty(len(queries), np.intp), np.empty(len(queries), np.float32)
    step = max(1, _CORRELATIONS_AT_ONCE // len(points))
    for start in range(0, len(queries), step):
        part = slice(start, start + step)
        block = queries[part]
        products = points[block] @ points.T
        if groups is None:
            products[np.arange(len(block)), block] = -np.inf
        else:
            np.copyto(products, -np.inf, where=groups[block, None] == groups)
        nearest[part] = products.argmax(axis=1)
        product[part] = products[np.arange(len(block)), nearest[part]]
    return nearest, product


def average_merges(unit: Floats) -> tuple[Integers, Integers, Floats]:
    """The whole tree, as a member of each merged cluster and their mean correlation.

    That correlation is the inner product of the clusters' means. A merged cluster is never nearer
    to a third than both its parts were, so all mutual nearest neighbours can merge at once.
    """
    means, sizes, members = unit.copy(), np.ones(len(unit), np.float32), np.arange(len(unit))
    nearest, product = _nearest(means, members, None)
    merges = []
    while True:
        clusters = np.arange(len(means))
        kept = np.flatnonzero((nearest[nearest] == clusters) & (clusters < nearest))
        if not len(kept):  # Ties and rounding can leave no mutual pair.
            kept = np.array([product.argmax()])
        gone = nearest[kept]
        merges.append((members[kept], members[gone], product[kept]))
        if len(means) - len(gone) == 1:
            first, second, correlation = map(np.concatenate, zip(*merges, strict=True))
            return first, second, correlation
        share = (sizes[gone] / (sizes[kept] + sizes[gone]))[:, None]
        means[kept] += share * (means[gone] - means[kept])
        sizes[kept] += sizes[gone]
        stale, alive = np.isin(nearest, np.r_[kept, gone]), ~np.isin(clusters, gone)
        nearest = (np.cumsum(alive) - 1)[nearest[alive]]
        means, sizes, members, product = means[alive], sizes[alive], members[alive], product[alive]
        queries = np.flatnonzero(stale[alive])
        nearest[queries], product[queries] = _nearest(means, queries, None)


def single_merges(unit: Floats) -> tuple[Integers, Integers, Floats]:
    """The spanning tree of strongest correlations, by Borůvka's rounds."""
    n_features = len(unit)
    groups: Integers = np.arange(n_features)
    nearest, product = _nearest(unit, groups, None)
    links = np.empty((3, 0))
    while True:
        order = np.lexsort((-product, groups))
        best = order[np.unique(groups[order], return_index=True)[1]]
        links = np.hstack([links, [best, nearest[best], product[best]]])
        first, second = links[:2].astype(np.int32)
        groups = _components(first, second, n_features)
        if groups.max() == 0:
            break
        stale = groups[nearest] == groups
        # A stale product is an upper bound, so search again only where it could lead its group.
        leading = np.full(groups.max() + 1, -np.inf)
        np.maximum.at(leading, groups[~stale], product[~stale])
        queries = np.flatnonzero(stale & (product >= leading[groups]))
        nearest[queries], product[queries] = _nearest(unit, queries, groups)
    # Mutual and tied links are in twice. A stored zero would count as no link, hence the 2.
    graph = sparse.coo_array((2 - links[2], (first, second)), shape=(n_features, n_features))
    tree = minimum_spanning_tree(graph).tocoo()
    return tree.row, tree.col, 2 - tree.data
