"""From a balanced score to a probability."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit, softmax

from omisig.core.arrays import Floats, Mask
from omisig.operations.answers import Calibration

# Log odds per SD of the score, with a half-Cauchy prior of this scale.
_SLOPES, _PRIOR_SCALE = np.geomspace(0.01, 20, 60), 1.0


def likely_slope(held_out_scores: Floats, losses: Callable[[Floats], Floats]) -> float:
    """The posterior mean, given minus the log likelihood of each of some slopes.

    That is always positive and finite, so the ranking is never flipped and separable training data
    give no certainties.
    """
    slopes = _SLOPES / (float(np.sqrt(np.mean(held_out_scores**2))) or 1.0)
    # The grid is geometric, so a point stands for an interval as wide as its slope.
    log_prior = np.log(_SLOPES / (1 + (_SLOPES / _PRIOR_SCALE) ** 2))
    return float(softmax(log_prior - losses(slopes)) @ slopes)


def fit_calibration(
    held_out_scores: Floats, is_case: Mask, weights: Floats, prevalence: float
) -> Calibration:
    """A learner weighs the groups equally, so zero is no evidence, and only a slope is needed."""

    def losses(slopes: Floats) -> Floats:
        log_odds = logit(prevalence) + np.outer(slopes, held_out_scores)
        return np.logaddexp(0, np.where(is_case, -log_odds, log_odds)) @ weights

    return Calibration(prevalence, likely_slope(held_out_scores, losses))
