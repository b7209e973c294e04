"""A small panel: a linear score on a few features, added one at a time."""

import numpy as np
from scipy.linalg import null_space

from omisig.core.arrays import Floats, Integers, Mask, row_medians
from omisig.core.estimator import Learner
from omisig.core.matrix import Matrix
from omisig.core.splits import inner_folds
from omisig.learners.classic import balanced_problem
from omisig.learners.scorers import LinearScore
from omisig.settings import Count, checked

# Without a ridge, forward selection chases whatever noise the chosen features leave.
RIDGE = 0.3
PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20)
# As a row of a least-squares problem, this weight makes a condition all but exact.
_BINDING = 100.0


def forward_selection(
    rows: Floats, target: Floats, size: int, first: int | None = None
) -> Integers:
    """Each step adds the feature that most lowers |target - rows w|² + RIDGE |w|²."""
    pull, energy = target @ rows, np.einsum("ij,ij->j", rows, rows) + RIDGE
    factors = np.zeros((min(size, len(pull)), len(pull)))
    chosen: list[int] = []
    for step in range(len(factors)):
        gain = pull**2 / energy
        gain[chosen] = -1
        best = int(gain.argmax()) if step or first is None else first
        chosen.append(best)
        # One more row of the Cholesky factor of the ridged covariance.
        covariance = rows[:, best] @ rows - factors[:step, best] @ factors[:step]
        factors[step] = covariance / np.sqrt(energy[best])
        pull = pull - factors[step] * (pull[best] / np.sqrt(energy[best]))
        energy = np.maximum(energy - factors[step] ** 2, RIDGE)
    return np.array(chosen)


def _dilutions(data: Matrix) -> Floats:
    """For each block whose level means nothing: how its features move when a sample doubles."""
    if data.diluted is None:
        return np.empty((0, data.values.shape[1]))
    blocks = data.block_numbers == np.unique(data.block_numbers[data.diluted])[:, None]
    return blocks / (1 if data.spread is None else data.spread)


def _select(data: Matrix, is_case: Mask, size: int) -> tuple[Floats, Floats, Floats, Integers]:
    rows, target, centre = balanced_problem(data.values, is_case, data.training_weights(is_case))
    dilutions, first = _dilutions(data), None
    if len(dilutions):
        # One feature makes no ratio, so the first is the best once each sample's level is taken out.
        levelled = rows.copy()
        for moves in dilutions:
            levelled -= np.outer(row_medians(rows[:, moves > 0] / moves[moves > 0]), moves)
        first = int(forward_selection(levelled, target, 1)[0])
    conditions = _BINDING * dilutions / np.max(dilutions, initial=1e-300)
    bound = np.vstack([rows, conditions]), np.r_[target, np.zeros(len(conditions))]
    order = forward_selection(*bound, size, first)
    return rows[:, order], target, centre, order


class PanelModel(Learner):
    """Ridge regression on `size` standardised features, chosen by forward selection.

    In a recipe that would normalise, the weights of the logs sum to zero. The score is then one of
    ratios, which dilution cannot move, and needs at least two features.
    """

    def __init__(self, size: int = 5, random_state: int | None = None) -> None:
        self.size = size
        self.random_state = random_state

    def learn(self, data: Matrix, is_case: Mask) -> None:
        longest = max(checked(Count, self.size, "size"), PANEL_SIZES[-1])
        # Panels of all sizes are the beginnings of one selection.
        rows, target, centre, order = data.remember(
            "panel", lambda: _select(data, is_case, longest), (is_case.tobytes(), longest)
        )
        dilutions = _dilutions(data)
        size = max(self.size, 2) if dilutions[:, order[0]].any() else self.size
        self.chosen_, rows = order[:size], rows[:, :size]
        free = null_space(dilutions[:, self.chosen_]) if len(dilutions) else np.eye(rows.shape[1])
        rows, weights = rows @ free, np.zeros(len(centre))
        normal = rows.T @ rows + RIDGE * np.eye(free.shape[1])
        weights[self.chosen_] = free @ np.linalg.solve(normal, target @ rows)
        self.scorer_ = LinearScore(weights, float(-centre @ weights))

    def scores(self, data: Matrix) -> Floats:
        return self.scorer_(data.values)

    def held_out_scores(self, data: Matrix, is_case: Mask) -> Floats:
        scores = np.zeros(len(is_case))
        for fold in inner_folds(is_case, data.subjects, np.random.default_rng(self.random_state)):
            inner = PanelModel(self.size)
            inner.learn(data.take(np.flatnonzero(~fold)), is_case[~fold])
            scores[fold] = inner.scorer_(data.values[fold])
        return scores
