"""The features that do most for each sample's answer."""

from collections.abc import Callable

import numpy as np

from omisig.core.arrays import Floats, fill_gaps
from omisig.core.matrix import Matrix

_TRIED, _NAMED = 12, 3
# A panel's analytes are all tried.
_ALL_UP_TO = 20


def links_to(scores: Floats, standardised: Matrix) -> Floats:
    """Each feature's strongest correlation with any of the training samples' scores."""
    scores = Matrix(scores.reshape(len(scores), -1)).standardised
    return np.abs(scores.T @ fill_gaps(standardised.values)).max(axis=0) / len(scores)


def main_reasons(
    data: Matrix, links: Floats, evidence: Callable[[Matrix], Floats], names: np.ndarray
) -> list[str]:
    """Those that, set to the training mean, would move the answer furthest back. `data` is standardised."""
    values, rows = fill_gaps(data.values), np.arange(len(data.values))
    count = len(links) if len(links) <= _ALL_UP_TO else _TRIED
    tried = np.argpartition(-np.abs(values.clip(-2, 2)) * links**2, count - 1, axis=1)[:, :count]
    before = evidence(data).reshape(len(rows), -1)
    # Of several classes, the one that is called.
    answer = before.argmax(axis=1)
    pushes = np.empty(tried.shape)
    for number, columns in enumerate(tried.T):
        ordinary = data.values.copy()
        ordinary[rows, columns] *= 0
        moved = before - evidence(data.with_values(ordinary)).reshape(before.shape)
        pushes[:, number] = (moved * np.sign(before))[rows, answer]
    reasons = []
    for own, columns, push in zip(values, tried, pushes, strict=True):
        best = np.argsort(-push, kind="stable")[:_NAMED]
        leading = columns[best[push[best] > 1e-9]]
        reasons.append(
            "; ".join(f"{names[one]} {'high' if own[one] > 0 else 'low'}" for one in leading)
        )
    return reasons
