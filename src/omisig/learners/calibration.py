"""From a balanced score to a probability."""

import numpy as np
from scipy.special import expit, logit, softmax

from omisig.core.arrays import Floats, Mask
from omisig.core.balance import balance
from omisig.core.matrix import Matrix

# Log odds per SD of the score, with a half-Cauchy prior of this scale.
_SLOPES, _PRIOR_SCALE = np.geomspace(0.01, 20, 60), 1.0


class Calibration:
    """log odds = logit(prevalence) + slope * score.

    A learner weighs the groups equally, so a score of zero is no evidence either way, and only the
    slope has to be learned. It is the posterior mean given held-out scores. That is always positive
    and finite, so the ranking is never flipped and separable training data give no certainties.
    """

    def __init__(self, held_out_scores: Floats, data: Matrix, is_case: Mask) -> None:
        self.prevalence = data.prevalence(is_case)
        weights = balance(data.confounders, is_case, data.subjects).weights
        spread = float(np.sqrt(np.mean(held_out_scores**2))) or 1.0
        log_odds = logit(self.prevalence) + np.outer(_SLOPES / spread, held_out_scores)
        wrong_way = np.where(is_case, -log_odds, log_odds)
        loss = np.maximum(wrong_way, 0) + np.log1p(np.exp(-np.abs(wrong_way)))
        # The grid is geometric, so a point stands for an interval as wide as its slope.
        log_prior = np.log(_SLOPES / (1 + (_SLOPES / _PRIOR_SCALE) ** 2))
        self.slope = float(softmax(log_prior - loss @ weights) @ _SLOPES) / spread

    def probabilities(self, scores: Floats) -> Floats:
        return expit(logit(self.prevalence) + self.slope * scores)
