"""Ensembles: their members, and how these vote."""

from typing import Any

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel
from omisig.operations.base import Scorer, stored


class Members:
    def margins(self, values: Floats, wanted: Mask) -> Floats:
        """Samples by members, positive for a case, and 0 where not wanted."""
        raise NotImplementedError


@stored("forests")
class Forests(Members):
    """Nodes lie in flat arrays. A node's children are `jump` and `jump + 1` places on.

    A leaf has a jump of 0, and holds its share of cases in `threshold`.
    """

    roots: Integers
    """Members by trees."""
    feature: Integers
    jump: Integers
    threshold: Floats

    def margins(self, values: Floats, wanted: Mask) -> Floats:
        """The share of trees that say case, less that of the others."""
        return _margins(values, wanted, self.roots, self.feature, self.jump, self.threshold)


@stored("linear members")
class LinearMembers(Members):
    weights: Floats
    """Members by features."""
    intercepts: Floats

    def margins(self, values: Floats, wanted: Mask) -> Floats:
        return (values @ self.weights.T + self.intercepts) * wanted


@stored("vote")
class Ballot(Scorer):
    members: Members
    count: int
    rule: str

    def margins(self, values: Floats) -> Floats:
        """Samples by members: what each single one says."""
        return self.members.margins(values, np.ones((len(values), self.count), dtype=bool))

    def __call__(self, values: Floats) -> Floats:
        return count_votes(self.margins(values), self.count, self.rule)


def count_votes(margins: Floats, n_voters: int, rule: str) -> Floats:
    """Above zero for a case. Confidence orders equal counts, and so decides a tied majority."""
    confidence = margins.sum(axis=1) / n_voters
    if rule == "weighted":
        return confidence
    return (np.sign(margins).sum(axis=1) + np.tanh(confidence) / 2) / (n_voters + 0.5)


@kernel
def _margins(
    values: Floats,
    wanted: Mask,
    roots: Integers,
    feature: Integers,
    jump: Integers,
    threshold: Floats,
) -> Floats:
    """All samples descend a tree together, without branches, until every one is at a leaf."""
    n_members, n_trees = roots.shape
    # Checked once and not in the hot loop: a model file may be damaged or forged.
    n_nodes = min(len(feature), len(jump), len(threshold))
    fits: Any = wanted.shape == (len(values), n_members)
    for at in range(n_nodes):
        fits &= at <= at + jump[at] < n_nodes - (jump[at] != 0)
        fits &= 0 <= feature[at] < values.shape[1]
    for root in roots.flat:
        fits &= 0 <= root < n_nodes
    if not fits:
        raise IndexError("The forest does not fit these features.")
    margins = np.zeros((len(values), n_members))
    rows, nodes = np.empty(len(values), np.uint64), np.empty(len(values), np.uint64)
    votes = np.empty(len(values))
    for member in range(n_members):
        count = 0
        for row in range(len(values)):
            rows[count], votes[count] = row, 0
            count += wanted[row, member]
        for root in roots[member]:
            for at in range(count):
                nodes[at] = root
            descending = jump[root] != 0
            while descending:
                descending = False
                for at in range(count):
                    node = nodes[at]
                    right = (values[rows[at], feature[node]] > threshold[node]) & (jump[node] != 0)
                    node += np.uint64(jump[node]) + np.uint64(right)
                    nodes[at] = node
                    descending |= jump[node] != 0
            for at in range(count):
                votes[at] += threshold[nodes[at]]
        for at in range(count):
            margins[rows[at], member] = 2 * votes[at] / n_trees - 1
    return margins
