"""The permutation test, with everything that sees a label fitted again.

Labels move only within the folds of the first repeat. The folds then stay stratified and the same,
so the steps that never see a label are fitted once for all the permutations of a task.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from math import gcd

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.matrix import Matrix
from omisig.evaluation.cross_validation import Candidate
from omisig.evaluation.folds import Fold, Plan
from omisig.evaluation.metrics import by_repeat
from omisig.evaluation.prepared import permuted_scores
from omisig.execution.checkpoints import Arrays
from omisig.execution.runner import Runner
from omisig.outcomes import Outcome

# Besag and Clifford (1991): after this many permutations have done as well, the result is null.
ENOUGH_EXCEEDANCES = 20
# A null result stops after about the first number of permutations.
_SMALLEST_ROUND, _LARGEST_ROUND = 40, 200
# Each task prepares its fold, which costs as much as a few fits.
_SMALLEST_CHUNK = 4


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


def _refit(
    data: Matrix, fold: Fold, candidate: Candidate, outcome: Outcome, permuted: np.ndarray
) -> Arrays:
    outcomes = [replace(outcome, values=values) for values in permuted]
    return [{"scores": np.array(permuted_scores(data, fold, candidate, outcomes))}]


def _round_size(done: int, exceeding: int) -> int:
    """As many as the test is likely to need before it stops."""
    likely = (ENOUGH_EXCEEDANCES - exceeding) * done // (exceeding + 1)
    return min(max(likely, _SMALLEST_ROUND), _LARGEST_ROUND)


def _chunks(size: int, n_folds: int, workers: int) -> list[Integers]:
    """A round's permutations, split so that the tasks of all folds share out evenly."""
    even = workers // gcd(workers, n_folds)
    return np.array_split(np.arange(size), max(min(even, size // _SMALLEST_CHUNK), 1))


def _null_figures(
    data: Matrix,
    plan: Plan,
    candidate: Candidate,
    plans: list[Plan],
    runner: Runner,
    advance: Callable[[int], None],
) -> list[Floats]:
    """The metric under each of the permuted `plans`."""
    folds, permuted = plan.folds[: plan.n_folds], np.array([one.outcome.values for one in plans])
    parts = list(product(_chunks(len(plans), len(folds), runner.workers), folds))
    tasks = [(data, fold, candidate, plan.outcome, permuted[chunk]) for chunk, fold in parts]
    found = runner.map(_refit, tasks, lambda number: advance(len(parts[number][0])))
    refitted = np.empty((len(plans), len(plan.outcome), *found[0][0]["scores"].shape[2:]))
    for (chunk, fold), (one,) in zip(parts, found, strict=True):
        refitted[np.ix_(chunk, fold.test)] = one["scores"]
    return list(map(by_repeat, plans, refitted[:, None], strict=False))


def permutation_test(
    data: Matrix, plan: Plan, candidate: Candidate, scores: Floats, count: int, runner: Runner
) -> PermutationTest:
    """`scores` are the candidate's out-of-fold scores for the real outcome."""
    observed, leaning = float(by_repeat(plan, scores)[0]), leanings(data, plan.outcome)
    advance = runner.watcher.start("Permutation test", plan.n_folds * count)
    null, exceeding = np.empty(0), np.empty(0, int)
    while len(null) < count:
        numbers = range(len(null), min(len(null) + _round_size(len(null), len(exceeding)), count))
        plans = [plan.permuted(number, leaning) for number in numbers]
        null = np.concatenate([null, *_null_figures(data, plan, candidate, plans, runner, advance)])
        exceeding = np.flatnonzero(~(null < observed - 1e-12))
        if len(exceeding) >= ENOUGH_EXCEEDANCES:
            advance(plan.n_folds * count)
            null = null[: exceeding[ENOUGH_EXCEEDANCES - 1] + 1]
            return PermutationTest(ENOUGH_EXCEEDANCES / len(null), observed, null)
    return PermutationTest((1 + len(exceeding)) / (count + 1), observed, null)
