"""From a balanced score to a probability."""

import numpy as np
from scipy.special import logit, softmax

from omisig.core.arrays import Floats, Mask
from omisig.operations.scorers import Calibration

# Log odds per SD of the score, with a half-Cauchy prior of this scale.
_SLOPES, _PRIOR_SCALE = np.geomspace(0.01, 20, 60), 1.0


def fit_calibration(
    held_out_scores: Floats, is_case: Mask, weights: Floats, prevalence: float
) -> Calibration:
    """A learner weighs the groups equally, so a score of zero is no evidence, and only a slope is needed.

    It is the posterior mean. That is always positive and finite, so the ranking is never flipped and
    separable training data give no certainties.
    """
    spread = float(np.sqrt(np.mean(held_out_scores**2))) or 1.0
    log_odds = logit(prevalence) + np.outer(_SLOPES / spread, held_out_scores)
    wrong_way = np.where(is_case, -log_odds, log_odds)
    loss = np.maximum(wrong_way, 0) + np.log1p(np.exp(-np.abs(wrong_way)))
    # The grid is geometric, so a point stands for an interval as wide as its slope.
    log_prior = np.log(_SLOPES / (1 + (_SLOPES / _PRIOR_SCALE) ** 2))
    return Calibration(prevalence, float(softmax(log_prior - loss @ weights) @ _SLOPES) / spread)
