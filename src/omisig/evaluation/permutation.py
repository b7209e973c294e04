"""The permutation test, with everything that sees a label fitted again.

Labels move only within the folds of the first repeat. The folds then stay stratified and the same,
so the steps that never see a label are fitted once per fold for all permutations.
"""

from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np
from sklearn.linear_model import LogisticRegression

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.auc import roc_auc
from omisig.core.matrix import Matrix
from omisig.core.regression import Design
from omisig.core.splits import BOTH, CASE, CONTROL, subject_codes, subject_kinds, subject_weights
from omisig.evaluation.checkpoints import Arrays
from omisig.evaluation.cross_validation import Candidate
from omisig.evaluation.folds import PERMUTING, Fold, Plan
from omisig.evaluation.runner import Runner
from omisig.recipes import Pipeline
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
    """The mean fold AUC of the first repeat, which is the scheme that the permutations use."""
    null: Floats


def _cells(plan: Plan) -> tuple[Integers, Integers, Integers]:
    """Each sample's subject; and each subject's kind and the cell within which labels may move."""
    subjects = subject_codes(plan.subjects, len(plan.is_case))
    kinds, cells = subject_kinds(plan.is_case, subjects), np.zeros(subjects.max() + 1, int)
    cells[subjects] = plan.assignment[0] + plan.n_folds * (
        0 if plan.strata is None else plan.strata
    )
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
    by_subject = np.bincount(subjects, log_odds) / np.bincount(subjects)
    swapped = _deal(kinds == CASE, cells, rng.logistic(by_subject))
    own = _deal(plan.is_case, subjects, rng.logistic(log_odds))
    return np.where(kinds[subjects] == BOTH, own, swapped[subjects])


def _deal(labels: Mask, cells: Integers, keys: Floats) -> Mask:
    """Within each cell, the case labels go to the highest keys."""
    dealt = np.empty_like(labels)
    dealt[np.lexsort((keys, cells))] = labels[np.lexsort((labels, cells))]
    return dealt


def covariate_log_odds(data: Matrix, is_case: Mask) -> Floats | None:
    """From the adjusted covariates, and from who has which block."""
    covariates = dict(data.covariates)
    if data.blocks is not None:
        covariates |= {f" {block}": 1.0 * has for block, has in enumerate(data.presence.T)}
    if not covariates:
        return None
    design = Design(covariates)(covariates)
    return LogisticRegression(C=10, max_iter=1000).fit(design, is_case).decision_function(design)


@dataclass(frozen=True)
class _Prepared:
    train: Matrix
    test: Matrix
    rest: Pipeline


def _prepare(data: Matrix, fold: Fold, candidate: Candidate) -> _Prepared:
    pipeline = candidate.build(fold.seed)
    blind = list(takewhile(lambda step: not step.uses_labels, pipeline.steps))
    train = learn_steps(blind, data.take(fold.train), np.zeros(len(fold.train), dtype=bool))
    rest = Pipeline(pipeline.steps[len(blind) :], pipeline.learner)
    return _Prepared(train, apply_steps(blind, data.take(fold.test)), rest)


def _refit(data: Matrix, fold: Fold, candidate: Candidate, labelings: Mask) -> Arrays:
    prepare = partial(_prepare, data, fold, candidate)
    if data.values.size <= _KEEP_UP_TO_CELLS:
        key = (fold.seed, fold.test.tobytes(), repr(candidate))
        prepared = data.remember(f"fold {fold.test[0]}", prepare, key)
    else:
        prepared = prepare()
    aucs = []
    for is_case in labelings:
        train_labels, test_labels = is_case[fold.train], is_case[fold.test]
        pipeline = Pipeline(
            [copy(step) for step in prepared.rest.steps], copy(prepared.rest.learner)
        )
        pipeline.learner.learn(
            learn_steps(pipeline.steps, prepared.train, train_labels), train_labels
        )
        weights = subject_weights(test_labels, prepared.test.subjects)
        aucs.append(roc_auc(test_labels, pipeline.scores(prepared.test), weights))
    return [{"aucs": np.array(aucs)}]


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
        aucs = [one["aucs"] for (one,) in runner.map(_refit, tasks, partial(advance, size))]
        null = np.r_[null, np.mean(aucs, axis=0)]
        exceeding = np.flatnonzero(null >= observed - 1e-12)
        if len(exceeding) >= ENOUGH_EXCEEDANCES:
            advance(total)
            null = null[: exceeding[ENOUGH_EXCEEDANCES - 1] + 1]
            return PermutationTest(ENOUGH_EXCEEDANCES / len(null), observed, null)
    return PermutationTest((1 + len(exceeding)) / (n_permutations + 1), observed, null)
