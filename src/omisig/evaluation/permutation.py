"""The permutation test, with everything that sees a label fitted again.

Labels move only within the folds of the first repeat. The folds then stay stratified and the same,
so the steps that never see a label are fitted once per fold for all permutations.
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.balance import balance
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.core.splits import BOTH, CASE, CONTROL, subject_codes, subject_kinds
from omisig.evaluation.checkpoints import Arrays
from omisig.evaluation.cross_validation import Candidate
from omisig.evaluation.folds import PERMUTING, Fold, Plan
from omisig.evaluation.metrics import repeat_aucs
from omisig.evaluation.runner import Runner
from omisig.recipes.pipeline import apply_steps, learn_steps

# Besag and Clifford (1991): after this many permutations have done as well, the result is null.
ENOUGH_EXCEEDANCES = 20
# Rounds start small, so that a null result stops early, and double up to the second size.
_FIRST_ROUND, _LARGEST_ROUND = 25, 200
# A wide fold is prepared again in each round: keeping all of them would multiply the memory.
_KEEP_UP_TO_CELLS = 1 << 20


@dataclass(frozen=True)
class PermutationTest:
    p: float
    observed: float
    """The AUC of the first repeat, which is the scheme that the permutations use."""
    null: Floats


def _cells(plan: Plan) -> tuple[Integers, Integers, Integers]:
    """Each sample's subject; and each subject's kind and the cell within which labels may move."""
    subjects = subject_codes(plan.subjects, len(plan.is_case))
    kinds, cells = subject_kinds(plan.is_case, subjects), np.zeros(subjects.max() + 1, int)
    cells[subjects] = plan.cells[0]
    return subjects, kinds, 2 * cells + (kinds == BOTH)


def movable_share(plan: Plan) -> float:
    """The share of subjects whose labels a permutation can change."""
    _, kinds, cells = _cells(plan)
    mixed = np.intersect1d(cells[kinds == CASE], cells[kinds == CONTROL])
    return float((np.isin(cells, mixed) | (kinds == BOTH)).mean())


def permuted_labels(plan: Plan, number: int, log_odds: Floats | None = None) -> Mask:
    """Subjects swap labels within a fold and stratum; one who is in both groups shuffles their own.

    With `log_odds` of being a case, from the covariates, the new labels depend on those as the real
    ones do (the conditional permutation test of Berrett et al., 2020, by Pareto sampling).
    """
    rng, (subjects, kinds, cells) = plan.stream(PERMUTING, number), _cells(plan)
    log_odds = np.zeros(len(subjects)) if log_odds is None else log_odds
    swapped = _deal(kinds == CASE, cells, rng.logistic(_means(log_odds, subjects)))
    movers = _movers_within_subjects(plan)
    first = np.unique(movers, return_index=True)[1]
    own_cells = (subjects * (plan.cells[0].max() + 1) + plan.cells[0])[first]
    own = _deal(plan.is_case[first], own_cells, rng.logistic(_means(log_odds, movers)))
    return np.where(kinds[subjects] == BOTH, own[movers], swapped[subjects])


def _movers_within_subjects(plan: Plan) -> Integers:
    """In a matched set or family a person moves whole, unless they are in both groups themselves."""
    samples = np.arange(len(plan.is_case))
    if plan.people is None:
        return samples
    people = subject_codes(plan.people, len(samples))
    in_both = subject_kinds(plan.is_case, people)[people] == BOTH
    return subject_codes(np.where(in_both, len(samples) + samples, people), len(samples))


def _means(values: Floats, codes: Integers) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def _deal(labels: Mask, cells: Integers, keys: Floats) -> Mask:
    """Within each cell, the case labels go to the highest keys."""
    dealt = np.empty_like(labels)
    dealt[np.lexsort((keys, cells))] = labels[np.lexsort((labels, cells))]
    return dealt


def covariate_log_odds(data: Matrix, is_case: Mask) -> Floats:
    """From the confounders, and from who has which block."""
    blocks = () if data.blocks is None else data.presence.T
    presence = {f" {block}": 1.0 * has for block, has in enumerate(blocks) if not has.all()}
    return balance(data.confounders.with_covariates(presence), is_case, data.subjects).log_odds


def _learn_and_apply(
    steps: list[Step], train: Matrix, test: Matrix, is_case: Mask
) -> tuple[Matrix, Matrix]:
    steps = [copy(step) for step in steps]
    return learn_steps(steps, train, is_case), apply_steps(steps, test)


def _prepare(data: Matrix, fold: Fold, steps: list[Step]) -> tuple[Matrix, Matrix]:
    unlabelled = np.zeros(len(fold.train), bool)
    return _learn_and_apply(steps, data.take(fold.train), data.take(fold.test), unlabelled)


def _refit(data: Matrix, fold: Fold, candidate: Candidate, labelings: Mask) -> Arrays:
    pipeline = candidate.build(fold.seed)
    # Runs of steps that see labels, or do not. The first never does.
    stages = [list(steps) for _, steps in groupby(pipeline.steps, attrgetter("uses_labels"))]

    prepare = partial(_prepare, data, fold, stages[0])
    if data.values.size <= _KEEP_UP_TO_CELLS:
        key = (fold.seed, fold.test.tobytes(), repr(candidate))
        prepared = data.remember(f"fold {fold.test[0]}", prepare, key)
    else:
        prepared = prepare()
    scores = []
    for labels in labelings[:, fold.train]:
        train, test = prepared
        for number, steps in enumerate(stages[1:]):
            fit = partial(_learn_and_apply, steps, train, test, labels)
            # Where the labels changed nothing so far, the next stage is already there.
            train, test = fit() if steps[0].uses_labels else train.remember(f"stage {number}", fit)
        learner = copy(pipeline.learner)
        learner.learn(train, labels)
        scores.append(learner.scores(test))
    return [{"scores": np.array(scores)}]


def permutation_test(
    data: Matrix,
    plan: Plan,
    candidate: Candidate,
    observed: float,
    n_permutations: int,
    runner: Runner,
) -> PermutationTest:
    folds = plan.folds[: plan.n_folds]
    log_odds, total = covariate_log_odds(data, plan.is_case), len(folds) * n_permutations
    advance = runner.progress("Permutation test", total)
    null = np.empty(0)
    while len(null) < n_permutations:
        size = min(max(len(null), _FIRST_ROUND), _LARGEST_ROUND, n_permutations - len(null))
        labelings = np.array(
            [permuted_labels(plan, len(null) + number, log_odds) for number in range(size)]
        )
        tasks = [(data, fold, candidate, labelings) for fold in folds]
        scores = np.empty(labelings.shape)
        for fold, (one,) in zip(
            folds, runner.map(_refit, tasks, partial(advance, size)), strict=True
        ):
            scores[:, fold.test] = one["scores"]
        for labels, row in zip(labelings, scores, strict=True):
            shuffled = replace(plan, is_case=labels, assignment=plan.assignment[:1])
            null = np.r_[null, repeat_aucs(shuffled, row[None])]
        exceeding = np.flatnonzero(~(null < observed - 1e-12))
        if len(exceeding) >= ENOUGH_EXCEEDANCES:
            advance(total)
            null = null[: exceeding[ENOUGH_EXCEEDANCES - 1] + 1]
            return PermutationTest(ENOUGH_EXCEEDANCES / len(null), observed, null)
    return PermutationTest((1 + len(exceeding)) / (n_permutations + 1), observed, null)
