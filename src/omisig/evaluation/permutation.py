"""The permutation test, with everything that sees a label fitted again.

Labels move only within the folds of the first repeat. The folds then stay stratified and the same,
so the steps that never see a label are fitted once per fold for all permutations.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.evaluation.cross_validation import Candidate
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import by_repeat
from omisig.evaluation.prepared import PreparedFold
from omisig.execution.checkpoints import Arrays
from omisig.execution.runner import Runner
from omisig.outcomes import Outcome

# Besag and Clifford (1991): after this many permutations have done as well, the result is null.
ENOUGH_EXCEEDANCES = 20
# Rounds start small, so that a null result stops early, and double up to the second size.
_FIRST_ROUND, _LARGEST_ROUND = 25, 200


@dataclass(frozen=True)
class PermutationTest:
    p: float
    observed: float
    """The metric in the first repeat, which is the scheme that the permutations use."""
    null: Floats


def leanings(data: Matrix, outcome: Outcome) -> Floats:
    """From the confounders, and from who has which block."""
    blocks = () if data.blocks is None else data.presence.T
    presence = {f" {block}": 1.0 * has for block, has in enumerate(blocks) if not has.all()}
    return outcome.balanced_for(outcome.confounders.with_covariates(presence)).balance.leanings


def _refit(data: Matrix, fold: PreparedFold, outcome: Outcome, permuted: np.ndarray) -> Arrays:
    outcomes = [replace(outcome, values=values) for values in permuted]
    return [{"scores": np.array(fold.scores(data, outcomes))}]


def permutation_test(
    data: Matrix, plan: Plan, candidate: Candidate, scores: Floats, count: int, runner: Runner
) -> PermutationTest:
    """`scores` are the candidate's out-of-fold scores for the real outcome."""
    folds = [PreparedFold(fold, candidate) for fold in plan.folds[: plan.n_folds]]
    observed, leaning = float(by_repeat(plan, scores)[0]), leanings(data, plan.outcome)
    advance, null = runner.watcher.start("Permutation test", len(folds) * count), np.empty(0)
    while len(null) < count:
        size = min(max(len(null), _FIRST_ROUND), _LARGEST_ROUND, count - len(null))
        plans = [plan.permuted(len(null) + number, leaning) for number in range(size)]
        permuted = np.array([one.outcome.values for one in plans])
        tasks = [(data, fold, plan.outcome, permuted) for fold in folds]
        refitted = np.empty((size, 1, *scores.shape[1:]))
        for fold, (one,) in zip(
            folds, runner.map(_refit, tasks, partial(advance, size)), strict=True
        ):
            refitted[:, 0, fold.fold.test] = one["scores"]
        null = np.concatenate([null, *map(by_repeat, plans, refitted)])
        exceeding = np.flatnonzero(~(null < observed - 1e-12))
        if len(exceeding) >= ENOUGH_EXCEEDANCES:
            advance(len(folds) * count)
            null = null[: exceeding[ENOUGH_EXCEEDANCES - 1] + 1]
            return PermutationTest(ENOUGH_EXCEEDANCES / len(null), observed, null)
    return PermutationTest((1 + len(exceeding)) / (count + 1), observed, null)
