"""The permutation test, with everything that sees a label fitted again.

Labels move only within the folds of the first repeat. The folds then stay stratified and the same,
so the steps that never see a label are fitted once per fold for all permutations.
"""

from copy import copy
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.auc import roc_auc
from omisig.core.matrix import Matrix
from omisig.core.splits import BOTH, subject_codes, subject_kinds, subject_weights
from omisig.evaluation.cross_validation import Candidate
from omisig.evaluation.folds import PERMUTING, Fold, Plan
from omisig.evaluation.runner import Runner
from omisig.recipes import Pipeline
from omisig.recipes.pipeline import apply_steps, learn_steps

# Besag and Clifford (1991): after this many permutations have done as well, the result is null.
ENOUGH_EXCEEDANCES = 20
_ROUND = 25


@dataclass(frozen=True)
class PermutationTest:
    p: float
    observed: float
    """The mean fold AUC of the first repeat, which is the scheme that the permutations use."""
    null: Floats


def permuted_labels(plan: Plan, number: int) -> Mask:
    """Subjects swap labels within a fold and stratum; one who is in both groups shuffles their own."""
    rng = plan.stream(PERMUTING, number)
    subjects = subject_codes(plan.subjects, len(plan.is_case))
    cell = plan.assignment[0] + plan.n_folds * (0 if plan.strata is None else plan.strata)
    first_sample = np.unique(subjects, return_index=True)[1]
    kinds = subject_kinds(plan.is_case, subjects)
    swapped = _shuffle_within(
        plan.is_case[first_sample], 2 * cell[first_sample] + (kinds == BOTH), rng
    )
    own = _shuffle_within(plan.is_case, subjects, rng)
    return np.where(kinds[subjects] == BOTH, own, swapped[subjects])


def _shuffle_within(labels: Mask, cells: Integers, rng: np.random.Generator) -> Mask:
    shuffled = np.empty_like(labels)
    shuffled[np.argsort(cells, kind="stable")] = labels[np.lexsort((rng.random(len(cells)), cells))]
    return shuffled


@dataclass(frozen=True)
class _Prepared:
    fold: Fold
    train: Matrix
    test: Matrix
    rest: Pipeline


def _prepare(data: Matrix, fold: Fold, candidate: Candidate) -> _Prepared:
    pipeline = candidate.build(fold.seed)
    blind = list(takewhile(lambda step: not step.uses_labels, pipeline.steps))
    train = learn_steps(blind, data.take(fold.train), np.zeros(len(fold.train), dtype=bool))
    rest = Pipeline(pipeline.steps[len(blind) :], pipeline.learner)
    return _Prepared(fold, train, apply_steps(blind, data.take(fold.test)), rest)


def _refit(prepared: _Prepared, labelings: list[Mask]) -> list[float]:
    aucs = []
    for is_case in labelings:
        train_labels, test_labels = is_case[prepared.fold.train], is_case[prepared.fold.test]
        pipeline = Pipeline(
            [copy(step) for step in prepared.rest.steps], copy(prepared.rest.learner)
        )
        pipeline.learner.learn(
            learn_steps(pipeline.steps, prepared.train, train_labels), train_labels
        )
        weights = subject_weights(test_labels, prepared.test.subjects)
        aucs.append(roc_auc(test_labels, pipeline.scores(prepared.test), weights))
    return aucs


def permutation_test(
    data: Matrix,
    plan: Plan,
    candidate: Candidate,
    observed: float,
    n_permutations: int,
    runner: Runner,
) -> PermutationTest:
    folds = plan.folds[: plan.n_folds]
    starts = range(0, n_permutations, _ROUND)
    total = len(folds) * (1 + len(starts))
    advance = runner.progress("Permutation test", total)
    prepared = runner.map(_prepare, [(data, fold, candidate) for fold in folds], advance)
    null = np.empty(0)
    for start in starts:
        numbers = range(start, min(start + _ROUND, n_permutations))
        labelings = [permuted_labels(plan, number) for number in numbers]
        aucs = runner.map(_refit, [(fold, labelings) for fold in prepared], advance)
        null = np.r_[null, np.mean(aucs, axis=0)]
        exceeding = np.flatnonzero(null >= observed - 1e-12)
        if len(exceeding) >= ENOUGH_EXCEEDANCES:
            advance(total)
            null = null[: exceeding[ENOUGH_EXCEEDANCES - 1] + 1]
            return PermutationTest(ENOUGH_EXCEEDANCES / len(null), observed, null)
    return PermutationTest((1 + len(exceeding)) / (n_permutations + 1), observed, null)
