"""A user's own scikit-learn classifier as the ensemble's member."""

from typing import Any

import numpy as np
from sklearn.base import clone

from omisig.core.arrays import Floats, Integers, Mask
from omisig.operations.votes import Members


class ForeignMembers(Members):
    """One clone for each row of `subsamples`, on the features in that row of `columns`."""

    def __init__(
        self,
        values: Floats,
        is_case: Mask,
        subsamples: Integers,
        columns: Integers,
        seed: int,
        prototype: Any,
    ) -> None:
        rng = np.random.default_rng(seed)
        seeded = [name for name in prototype.get_params() if name.endswith("random_state")]
        self.columns = columns
        self.classifiers = [
            clone(prototype)
            .set_params(**{name: int(rng.integers(2**31)) for name in seeded})
            .fit(values[np.ix_(rows, kept)], is_case[rows].astype(int))
            for rows, kept in zip(subsamples, columns, strict=True)
        ]

    def margins(self, values: Floats, wanted: Mask) -> Floats:
        """Samples by members: positive for a case."""
        pairs = zip(self.classifiers, self.columns, strict=True)
        return np.column_stack([_margin(one, values[:, kept]) for one, kept in pairs]) * wanted


def _margin(classifier: Any, values: Floats) -> Floats:
    if hasattr(classifier, "predict_proba"):
        return 2 * classifier.predict_proba(values)[:, 1] - 1
    if hasattr(classifier, "decision_function"):
        return classifier.decision_function(values)
    return 2.0 * classifier.predict(values) - 1
