"""Learning how to blend scores, of which a sample may have only some."""

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.balance import effective_size
from omisig.operations.blend import Blend
from omisig.outcomes import Outcome

# The pull towards equal weights counts as much as this many samples, where half the variance is explained.
PRIOR_SAMPLES = 40
_CREDIBLE = (0.1, 0.95)
_LEAST_TOTAL, _TINY, _MOST_EXPLAINED = 0.1, 1e-3, 0.9


def fit_blend(held_out: Floats, outcome: Outcome, weights: Floats) -> Blend:
    """`held_out` is samples by learners, with NaN where a sample has no score. A weight may be zero.

    Every moment is a mean of the groups' own means over the samples that have those scores. So a
    blended score is centred on zero whichever scores a sample lacks, and how often each group lacks
    them cannot enter it.
    """
    has, categories = np.isfinite(held_out), outcome.categories
    roots = [
        np.sqrt(weights * (categories == one))[:, None] * has for one in range(categories.max() + 1)
    ]

    def mean_products(left: Floats, right: Floats) -> Floats:
        by_group = [(left * one).T @ (right * one) / (one.T @ one).clip(1e-12) for one in roots]
        return np.mean(by_group, axis=0)

    ones = np.ones((len(held_out), 1))
    centre = mean_products(np.nan_to_num(held_out), ones).diagonal().copy()
    centred = outcome.like_for_like(np.nan_to_num(held_out - centre))
    moments = mean_products(centred, centred)
    sd = np.sqrt(np.maximum(moments.diagonal(), 1e-24))
    association = mean_products(centred, outcome.target[:, None]).diagonal() / sd
    # The weaker the signal, the more of the learners' differences is luck.
    explained = np.clip(association.max(), *_CREDIBLE) ** 2
    sizes = np.maximum([effective_size(weights[one]) for one in has.T], 1)
    pull = PRIOR_SAMPLES * (1 - explained) / explained / sizes
    # Groups need log odds, and the others a prediction of the target.
    limits = _LEAST_TOTAL, _TINY, _MOST_EXPLAINED * outcome.has_groups
    return Blend(centre, sd, moments / np.outer(sd, sd), association, pull, *limits)
