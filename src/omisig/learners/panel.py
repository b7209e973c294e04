"""A small panel: a linear score on a few features, added one at a time."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from omisig.core.arrays import Floats, Integers, row_medians
from omisig.core.matrix import Matrix
from omisig.core.reuse import Latest
from omisig.estimators.base import Learner, Solution
from omisig.learners.classic import balanced_problem
from omisig.operations.scorers import LinearScore
from omisig.outcomes import Outcome
from omisig.settings import Count, checked

# Without a ridge, forward selection chases whatever noise the chosen features leave.
RIDGE = 0.3
PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20)
# As a row of a least-squares problem, this weight makes a condition all but exact.
_BINDING = 100.0


def forward_selection(
    rows: Floats, target: Floats, size: int, first: int | None = None
) -> Integers:
    """Each step adds the feature that most lowers |target - rows w|² + RIDGE |w|², over all targets."""
    pull, energy = np.atleast_2d(target.T @ rows), np.einsum("ij,ij->j", rows, rows) + RIDGE
    factors = np.zeros((min(size, len(energy)), len(energy)))
    chosen: list[int] = []
    for step in range(len(factors)):
        gain = (pull**2).sum(axis=0) / energy
        gain[chosen] = -1
        best = int(gain.argmax()) if step or first is None else first
        chosen.append(best)
        # One more row of the Cholesky factor of the ridged covariance.
        covariance = rows[:, best] @ rows - factors[:step, best] @ factors[:step]
        factors[step] = covariance / np.sqrt(energy[best])
        pull = pull - np.outer(pull[:, best] / np.sqrt(energy[best]), factors[step])
        energy = np.maximum(energy - factors[step] ** 2, RIDGE)
    return np.array(chosen, int)


def _dilutions(data: Matrix) -> Floats:
    """For each block whose level means nothing: how its features move when a sample doubles."""
    # One analyte makes no ratio.
    if data.diluted is None or (data.eligible is not None and data.eligible.sum() < 2):
        return np.empty((0, data.values.shape[1]))
    blocks = data.block_numbers == np.unique(data.block_numbers[data.diluted])[:, None]
    return blocks / (1 if data.spread is None else data.spread)


# The chosen features' weighted rows, the target, every feature's centre, and the order of choice.
Selected = tuple[Floats, Floats, Floats, Integers]


class Workspace(NamedTuple):
    data: Matrix
    selected: Latest[Selected]
    """Panels of all sizes are the beginnings of one selection."""


def _select(data: Matrix, outcome: Outcome, size: int) -> Selected:
    rows, target, centre = balanced_problem(data.values, outcome, outcome.training_weights)
    dilutions, first = _dilutions(data), None
    allowed = slice(None) if data.eligible is None else data.eligible
    if len(dilutions):
        # One feature makes no ratio, so the first is the best once each sample's level is taken out.
        levelled = rows.copy()
        for moves in dilutions:
            levelled -= np.outer(row_medians(rows[:, moves > 0] / moves[moves > 0]), moves)
        first = int(forward_selection(levelled[:, allowed], target, 1)[0])
    conditions = _BINDING * dilutions / np.max(dilutions, initial=1e-300)
    zeros = np.zeros((len(conditions), *target.shape[1:]))
    bound = np.vstack([rows, conditions])[:, allowed], np.concatenate([target, zeros])
    order = np.arange(len(centre))[allowed][forward_selection(*bound, size, first)]
    return rows[:, order], target, centre, order


class PanelModel(Learner):
    """Ridge regression on `size` standardised features, chosen by forward selection.

    In a recipe that would normalise, the weights of the logs sum to zero. The score is then one of
    ratios, which dilution cannot move, and needs at least two features.
    """

    def __init__(self, size: int = 5, random_state: int | None = None) -> None:
        self.size = size
        self.random_state = random_state

    def prepare(self, data: Matrix) -> Workspace:
        return Workspace(data, Latest())

    def learn(self, prepared: Workspace, outcome: Outcome) -> LinearScore:
        return self._scorers(prepared, outcome)[0]

    def solve(self, prepared: Workspace, outcome: Outcome) -> Solution:
        """All classes share one panel."""
        scorer = outcome.scorer(self._scorers(prepared, outcome))
        return Solution(scorer, lambda: self.held_out_scores(prepared, outcome))

    def _scorers(self, prepared: Workspace, outcome: Outcome) -> list[LinearScore]:
        data, longest = prepared.data, max(checked(Count, self.size, "size"), PANEL_SIZES[-1])
        rows, target, centre, order = prepared.selected.get(
            (outcome, longest), lambda: _select(data, outcome, longest)
        )
        dilutions = _dilutions(data)
        size = max(self.size, 2) if dilutions[:, order[:1]].any() else self.size
        self.chosen_, rows = order[:size], rows[:, :size]
        free = null_space(dilutions[:, self.chosen_]) if len(dilutions) else np.eye(rows.shape[1])
        rows, weights = rows @ free, np.zeros((len(outcome.questions), len(centre)))
        normal = rows.T @ rows + RIDGE * np.eye(free.shape[1])
        weights[:, self.chosen_] = (free @ np.linalg.solve(normal, rows.T @ target)).T
        return [LinearScore(one, float(-centre @ one)) for one in weights]

    def held_out_scores(self, prepared: Workspace, outcome: Outcome) -> Floats:
        data, scores = prepared.data, np.zeros(outcome.target.shape)
        for fold in outcome.inner_folds(np.random.default_rng(self.random_state)):
            inner, rows = PanelModel(self.size), np.flatnonzero(~fold)
            scorer = inner.solve(inner.prepare(data.take(rows)), outcome.take(rows)).scorer
            scores[fold] = scorer(data.values[fold])
        return scores
