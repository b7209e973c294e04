"""Simple scoring rules."""

from collections.abc import Sequence

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.distances import likeness
from omisig.operations.base import Scorer, stored


@stored("linear")
class LinearScore(Scorer):
    weights: Floats
    intercept: float

    def __call__(self, values: Floats) -> Floats:
        return values @ self.weights + self.intercept


@stored("kernel")
class KernelScore(Scorer):
    """Σ coefficient_i exp(-|x - support_i|²) + intercept, with x = values[columns] * stretch."""

    columns: Integers | None
    stretch: Floats
    support: Floats
    coefficients: Floats
    intercept: float

    def __call__(self, values: Floats) -> Floats:
        points = (values if self.columns is None else values[:, self.columns]) * self.stretch
        return likeness(points, self.support) @ self.coefficients + self.intercept


@stored("centred")
class Centred(Scorer):
    scorer: Scorer
    centre: float

    def __call__(self, values: Floats) -> Floats:
        return self.scorer(values) - self.centre


@stored("joined")
class Joined(Scorer):
    """The scorers side by side, in the outcome's units. A single one gives a single score."""

    scorers: tuple[Scorer, ...]
    scale: float
    shift: float

    def __call__(self, values: Floats) -> Floats:
        return self.join([one(values) for one in self.scorers])

    def join(self, scores: Sequence[Floats]) -> Floats:
        joined = scores[0] if len(scores) == 1 else np.column_stack(scores)
        return self.shift + self.scale * joined
