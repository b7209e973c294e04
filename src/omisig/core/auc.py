"""Area under the ROC curve, which learners need for tuning and evaluation needs for reporting."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel


def roc_auc(is_case: Mask, scores: Floats, weights: Floats | None = None) -> float:
    """The chance that a case outscores a control, ties counting half. Never flipped."""
    weights = np.ones(len(scores)) if weights is None else weights
    return float(roc_aucs(is_case, scores[None], weights[None])[0, 0])


def roc_aucs(is_case: Mask, scores: Floats, weights: Floats) -> Floats:
    """One AUC for each row of `scores` and each row of `weights`; NaN where a group has no weight."""
    scores = np.array(scores, dtype=np.float64, order="C")
    return _pairs_won(
        is_case, scores, scores.argsort(axis=1), np.array(weights, np.float64, order="C")
    )


@kernel
def _pairs_won(is_case: Mask, scores: Floats, order: Integers, weights: Floats) -> Floats:
    n_samples = len(is_case)
    aucs = np.empty((len(scores), len(weights)))
    for model in range(len(scores)):
        for draw in range(len(weights)):
            won = cases = controls = tied_cases = tied_controls = 0.0
            for place in range(n_samples):
                row = order[model, place]
                tied_cases += weights[draw, row] * is_case[row]
                tied_controls += weights[draw, row] * (not is_case[row])
                following = order[model, min(place + 1, n_samples - 1)]
                if following == row or scores[model, following] != scores[model, row]:
                    won += tied_cases * (controls + tied_controls / 2)
                    cases += tied_cases
                    controls += tied_controls
                    tied_cases = tied_controls = 0.0
            aucs[model, draw] = won / (cases * controls)
    return aucs
