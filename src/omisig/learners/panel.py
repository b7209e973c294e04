"""A small panel: a linear score on a few features, added one at a time."""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.estimator import Learner
from omisig.core.matrix import Matrix
from omisig.core.splits import inner_folds
from omisig.learners.classic import balanced_problem
from omisig.learners.scorers import LinearScore
from omisig.settings import Count, checked

# Without a ridge, forward selection chases whatever noise the chosen features leave.
RIDGE = 0.3
PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20)


def forward_selection(rows: Floats, target: Floats, size: int) -> Integers:
    """Each step adds the feature that most lowers |target - rows w|² + RIDGE |w|²."""
    pull, energy = target @ rows, np.einsum("ij,ij->j", rows, rows) + RIDGE
    factors = np.zeros((min(size, len(pull)), len(pull)))
    chosen: list[int] = []
    for step in range(len(factors)):
        gain = pull**2 / energy
        gain[chosen] = -1
        best = int(gain.argmax())
        chosen.append(best)
        # One more row of the Cholesky factor of the ridged covariance.
        covariance = rows[:, best] @ rows - factors[:step, best] @ factors[:step]
        factors[step] = covariance / np.sqrt(energy[best])
        pull = pull - factors[step] * (pull[best] / np.sqrt(energy[best]))
        energy = np.maximum(energy - factors[step] ** 2, RIDGE)
    return np.array(chosen)


class PanelModel(Learner):
    """Ridge regression on `size` standardised features, chosen by forward selection."""

    def __init__(self, size: int = 5, random_state: int | None = None) -> None:
        self.size = size
        self.random_state = random_state

    def learn(self, data: Matrix, is_case: Mask) -> None:
        longest = max(checked(Count, self.size, "size"), PANEL_SIZES[-1])

        def select() -> tuple[Floats, Floats, Floats, Integers]:
            rows, target, centre = balanced_problem(data.values, is_case)
            order = forward_selection(rows, target, longest)
            return rows[:, order], target, centre, order

        # Panels of all sizes are the beginnings of one selection.
        rows, target, centre, order = data.remember("panel", select, (is_case.tobytes(), longest))
        self.chosen_, rows = order[: self.size], rows[:, : self.size]
        weights, ridge = np.zeros(len(centre)), RIDGE * np.eye(len(self.chosen_))
        weights[self.chosen_] = np.linalg.solve(rows.T @ rows + ridge, target @ rows)
        self.scorer_ = LinearScore(weights, float(-centre @ weights))

    def scores(self, data: Matrix) -> Floats:
        return self.scorer_(data.values)

    def held_out_scores(self, data: Matrix, is_case: Mask) -> Floats:
        scores = np.zeros(len(is_case))
        for fold in inner_folds(is_case, data.subjects, np.random.default_rng(self.random_state)):
            inner = PanelModel(self.size)
            inner.learn(Matrix(data.values[~fold]), is_case[~fold])
            scores[fold] = inner.scorer_(data.values[fold])
        return scores
