"""Fit pipelines in each training fold and score the held-out samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats, Mask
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
    stages = [(data.take(fold.train), data.take(fold.test))]
    settings: list[tuple[type, dict]] = []
    fitted: list = []
    for number, candidate in enumerate(candidates, start=1):
        pipeline = candidate.build(fold.seed)
        for depth, step in enumerate(pipeline.steps):
            setting = (type(step), dict(vars(step)))
            if settings[depth : depth + 1] != [setting]:
                del settings[depth:], fitted[depth:], stages[depth + 1 :]
                train, test = stages[depth]
                if number == len(candidates):  # Nothing will branch from here: free the memory.
                    stages[depth] = (test, test)
                stages.append((learn_steps([step], train, labels), step.apply(test)))
                settings.append(setting)
                fitted.append(step)
        train, test = stages[len(pipeline.steps)]
        pipeline.learner.learn(train, labels)
        yield Pipeline(fitted[: len(pipeline.steps)], pipeline.learner), train, test


def _score_fold(
    data: Matrix, is_case: Mask, fold: Fold, candidates: Sequence[Candidate]
) -> list[dict[str, Floats]]:
    results, labels = [], is_case[fold.train]
    fits = fit_in_fold(data, is_case, fold, candidates)
    for candidate, (pipeline, train, test) in zip(candidates, fits, strict=True):
        learner = pipeline.learner
        result = {"scores": learner.scores(test)}
        if candidate.detailed:
            calibration = Calibration(learner.held_out_scores(train, labels), labels)
            result["probabilities"] = calibration.probabilities(result["scores"])
            if isinstance(learner, UndersamplingEnsemble):
                result["member_margins"] = learner.member_margins(test)
        results.append(result)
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
