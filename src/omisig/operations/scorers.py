"""Simple scoring rules, and the way from a score to a probability."""

from scipy.special import expit, logit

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


@stored("calibration")
class Calibration:
    """log odds = logit(prevalence) + slope * score."""

    prevalence: float
    slope: float

    def __call__(self, scores: Floats) -> Floats:
        return expit(logit(self.prevalence) + self.slope * scores)
