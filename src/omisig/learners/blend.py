"""Learning how to blend scores, of which a sample may have only some."""

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.balance import effective_size
from omisig.operations.blend import Blend

# The pull towards equal weights counts as much as this many samples.
PRIOR_SAMPLES = 40
_LIMITS = {"least_total": 0.1, "tiny": 1e-3, "most_explained": 0.9}


def fit_blend(held_out: Floats, is_case: Mask, weights: Floats) -> Blend:
    """`held_out` is samples by learners, with NaN where a sample has no score.

    Every moment is a mean of the two groups' own means over the samples that have those scores. So
    a blended score is centred on zero whichever scores a sample lacks, and how often each group
    lacks them cannot enter it.
    """
    groups = [
        (np.nan_to_num(held_out[side]), np.sqrt(weights[side, None]) * ~np.isnan(held_out[side]))
        for side in (is_case, ~is_case)
    ]
    case_mean, control_mean = (
        (scores * roots**2).sum(0) / (roots**2).sum(0).clip(1e-12) for scores, roots in groups
    )
    centre = (case_mean + control_mean) / 2
    moments = np.zeros((len(centre), len(centre)))
    for scores, roots in groups:
        centred = (scores - centre) * roots
        moments += centred.T @ centred / (roots.T @ roots).clip(1e-12) / 2
    sd = np.sqrt(np.maximum(moments.diagonal(), 1e-24))
    sizes = [effective_size(weights[has]) for has in np.isfinite(held_out).T]
    association, pull = (case_mean - control_mean) / 2 / sd, PRIOR_SAMPLES / np.maximum(sizes, 1)
    return Blend(centre, sd, moments / np.outer(sd, sd), association, pull, **_LIMITS)
