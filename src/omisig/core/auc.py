"""Area under the ROC curve, which learners need for tuning and evaluation needs for reporting."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel


def roc_auc(
    is_case: Mask, scores: Floats, weights: Floats | None = None, cells: Integers | None = None
) -> float:
    """The chance that a case outscores a control, ties counting half. Never flipped."""
    weights = np.ones(len(scores)) if weights is None else weights
    return float(roc_aucs(is_case, scores[None], weights[None], cells)[0, 0])


def roc_aucs(
    is_case: Mask, scores: Floats, weights: Floats, cells: Integers | None = None
) -> Floats:
    """One AUC for each row of `scores` and each row of `weights`; NaN where no pair has weight.

    With `cells`, for all rows of `scores` or for each, only pairs that share one are compared.
    """
    scores = np.array(scores, dtype=np.float64, order="C")
    shared = np.zeros(scores.shape, np.int64)
    if cells is None:
        order = scores.argsort(axis=1)
    else:
        shared[:] = cells
        order = np.lexsort((scores, shared))
    return _pairs_won(is_case, scores, shared, order, np.array(weights, np.float64, order="C"))


@kernel
def _pairs_won(
    is_case: Mask, scores: Floats, cells: Integers, order: Integers, weights: Floats
) -> Floats:
    n_samples = len(is_case)
    aucs = np.empty((len(scores), len(weights)))
    for model in range(len(scores)):
        for draw in range(len(weights)):
            won = pairs = cases = controls = tied_cases = tied_controls = 0.0
            for place in range(n_samples):
                row = order[model, place]
                tied_cases += weights[draw, row] * is_case[row]
                tied_controls += weights[draw, row] * (not is_case[row])
                following = order[model, min(place + 1, n_samples - 1)]
                ends_cell = following == row or cells[model, following] != cells[model, row]
                if ends_cell or scores[model, following] != scores[model, row]:
                    won += tied_cases * (controls + tied_controls / 2)
                    cases += tied_cases
                    controls += tied_controls
                    tied_cases = tied_controls = 0.0
                if ends_cell:
                    pairs += cases * controls
                    cases = controls = 0.0
            aucs[model, draw] = won / pairs
    return aucs
