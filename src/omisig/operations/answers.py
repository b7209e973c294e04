"""From a score to the answer that users get. One kind for each kind of outcome."""

from typing import ClassVar

import numpy as np
from scipy.special import expit, logit, softmax

from omisig.core.arrays import Floats
from omisig.operations.base import stored


class Answering:
    has_threshold: ClassVar[bool] = True

    def __call__(self, scores: Floats) -> Floats:
        raise NotImplementedError

    def evidence(self, scores: Floats) -> Floats:
        """On a scale like that of log odds. Where there is a threshold, it is at zero."""
        raise NotImplementedError

    @property
    def line(self) -> tuple[float, Floats]:
        """The slope, and each score's offset, that put it on the scale on which formulas are shown."""
        raise NotImplementedError


@stored("calibration")
class Calibration(Answering):
    """log odds = logit(prevalence) + slope * score. A score above the cut is called a case."""

    prevalence: float
    slope: float
    cut: float = 0.0

    def __call__(self, scores: Floats) -> Floats:
        return expit(logit(self.prevalence) + self.slope * scores)

    def evidence(self, scores: Floats) -> Floats:
        return self.slope * (scores - self.cut)

    @property
    def threshold(self) -> float:
        """The probability at the cut."""
        return float(self(np.array(self.cut))) if self.cut else self.prevalence

    @property
    def line(self) -> tuple[float, Floats]:
        return self.slope, logit([self.prevalence])


@stored("class calibration")
class ClassCalibration(Answering):
    """A class's probability is in proportion to its share times exp(slope * its score)."""

    shares: Floats
    slope: float

    def __call__(self, scores: Floats) -> Floats:
        return softmax(np.log(self.shares) + self.slope * scores, axis=-1)

    def evidence(self, scores: Floats) -> Floats:
        second, best = np.moveaxis(np.sort(scores)[..., -2:, None], -2, 0)
        return self.slope * (scores - np.where(scores == best, second, best))

    @property
    def line(self) -> tuple[float, Floats]:
        return self.slope, np.log(self.shares)


@stored("prediction interval")
class PredictionInterval(Answering):
    """Samples by the prediction, and the two ends of its 95% interval."""

    has_threshold = False

    margin: float
    centre: float
    """The training samples' mean."""

    def __call__(self, scores: Floats) -> Floats:
        return scores[:, None] + self.margin * np.array([0, -1, 1])

    def evidence(self, scores: Floats) -> Floats:
        return 2 * (scores - self.centre) / self.margin

    @property
    def line(self) -> tuple[float, Floats]:
        return 1.0, np.zeros(1)


@stored("risk")
class Risk(Answering):
    """Samples by the risk up to the horizon, the relative hazard, and the risk group from 0."""

    has_threshold = False

    slope: float
    centre: float
    times: Floats
    hazard: Floats
    """Cumulative, at each of the times, for a score at the centre."""
    longest: float
    """The longest time that a training subject was followed for."""
    horizon: float
    cuts: Floats
    """The scores that part the risk groups."""

    def __call__(self, scores: Floats) -> Floats:
        relative, groups = np.exp(self.evidence(scores)), np.searchsorted(self.cuts, scores)
        return np.column_stack([self.up_to(scores, self.horizon), relative, groups])

    def up_to(self, scores: Floats, time: float) -> Floats:
        hazard = self.hazard[self.times <= time].max(initial=0)
        return -np.expm1(-hazard * np.exp(self.evidence(scores)))

    def evidence(self, scores: Floats) -> Floats:
        return self.slope * (scores - self.centre)

    @property
    def line(self) -> tuple[float, Floats]:
        return self.slope, np.array([-self.slope * self.centre])
