"""Fit pipelines in each training fold and score the held-out samples."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap, takewhile
from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.evaluation.folds import Fold, Plan
from omisig.evaluation.runner import Runner
from omisig.learners import UndersamplingEnsemble
from omisig.learners.calibration import Calibration
from omisig.recipes import Pipeline
from omisig.recipes.pipeline import learn_steps


class Candidate(NamedTuple):
    build: Callable[[int], Pipeline]
    """From a fold's seed to an unfitted pipeline."""
    detailed: bool = False
    """Also calibrate it, and keep the answers of an ensemble's single members."""


@dataclass(frozen=True)
class OutOfFold:
    """Each array is repeats by samples."""

    scores: Floats
    probabilities: Floats | None = None
    member_margins: Floats | None = None
    """With a last axis of members."""


def fit_in_fold(
    data: Matrix, is_case: Mask, fold: Fold, candidates: Sequence[Candidate]
) -> Iterator[tuple[Pipeline, Matrix, Matrix]]:
    """Each candidate fitted on the training rows, with the training and test rows as it sees them.

    The steps that a candidate shares with the one before it are not fitted again.
    """
    labels = is_case[fold.train]
    waiting = deque(candidate.build(fold.seed) for candidate in candidates)
    branches = deque([0, *starmap(_shared_steps, pairwise(waiting))])
    stages = {0: (data.take(fold.train), data.take(fold.test))}
    fitted: list[Step] = []
    while waiting:
        pipeline, depth = waiting.popleft(), branches.popleft()
        train, test = stages[depth]
        del fitted[depth:]
        for step in pipeline.steps[depth:]:
            # Wide tables take much memory, so keep only the stages that a later candidate starts from.
            stages = {at: stage for at, stage in stages.items() if at in branches}
            train, test = learn_steps([step], train, labels), step.apply(test)
            fitted.append(step)
            stages[len(fitted)] = (train, test)
        pipeline.learner.learn(train, labels)
        yield Pipeline(list(fitted), pipeline.learner), train, test
        if waiting and type(waiting[0].learner) is not type(pipeline.learner):
            train.forget()


def _shared_steps(one: Pipeline, other: Pipeline) -> int:
    """How many leading steps are the same, before either is fitted."""
    same = (
        type(a) is type(b) and vars(a) == vars(b)
        for a, b in zip(one.steps, other.steps, strict=False)
    )
    return sum(takewhile(bool, same))


def _score_fold(
    data: Matrix, is_case: Mask, fold: Fold, candidates: Sequence[Candidate]
) -> list[dict[str, Floats]]:
    results, labels = [], is_case[fold.train]
    fits = fit_in_fold(data, is_case, fold, candidates)
    for candidate in candidates:
        pipeline, train, test = next(fits)
        learner = pipeline.learner
        result = {"scores": learner.scores(test)}
        if candidate.detailed:
            calibration = Calibration(learner.held_out_scores(train, labels), train, labels)
            result["probabilities"] = calibration.probabilities(result["scores"])
            if isinstance(learner, UndersamplingEnsemble):
                result["member_margins"] = learner.member_margins(test)
        results.append(result)
        del pipeline, learner, train, test  # Before the next one is fitted.
    return results


def cross_validate(
    data: Matrix,
    plan: Plan,
    candidates: Sequence[Candidate],
    runner: Runner,
    stage: str = "Cross-validation",
) -> list[OutOfFold]:
    folds = plan.folds
    tasks = [(data, plan.is_case, fold, candidates) for fold in folds]
    by_fold = runner.map(_score_fold, tasks, stage)
    outcomes = []
    for parts in zip(*by_fold, strict=True):
        arrays = {
            name: np.empty(plan.assignment.shape + array.shape[1:])
            for name, array in parts[0].items()
        }
        for fold, part in zip(folds, parts, strict=True):
            for name, array in part.items():
                arrays[name][fold.repeat, fold.test] = array
        outcomes.append(OutOfFold(**arrays))
    return outcomes
