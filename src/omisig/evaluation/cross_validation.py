"""Fit pipelines in each training fold and score the held-out samples."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap, takewhile
from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.evaluation.baselines import combine_with_covariates
from omisig.evaluation.folds import Fold, Plan
from omisig.execution.checkpoints import Arrays
from omisig.execution.runner import Runner
from omisig.operations import Scorer
from omisig.operations.answers import Calibration
from omisig.operations.votes import Ballot
from omisig.outcomes import Outcome
from omisig.recipes import Pipeline, Stage

STAGE = "Cross-validation"


class Candidate(NamedTuple):
    build: Callable[[int], Pipeline]
    """From a fold's seed to an unfitted pipeline."""
    detailed: bool = False
    """Also calibrate it, and keep the answers of an ensemble's single members."""
    beside: Mapping[str, np.ndarray] | None = None
    """Covariates of all samples. A detailed candidate is then also combined with these."""


@dataclass(frozen=True)
class OutOfFold:
    """Each array is repeats by samples, and then by whatever a sample has several of."""

    scores: Floats
    answers: Floats | None = None
    """The calibrated scores."""
    margins: Floats | None = None
    """How far each score lies above its fold's cut-off."""
    with_covariates: Floats | None = None
    covariates_alone: Floats | None = None
    member_margins: Floats | None = None
    """With a last axis of members."""


class Fitted(NamedTuple):
    pipeline: Pipeline
    stage: Stage
    """The fold as the learner saw it."""
    scorer: Scorer
    held_out_scores: Callable[[], Floats]


def fit_in_fold(
    data: Matrix, outcome: Outcome, fold: Fold, candidates: Sequence[Candidate]
) -> Iterator[Fitted]:
    """Each candidate, fitted on the training rows. What it shares with the one before is reused."""
    waiting = deque(candidate.build(fold.seed) for candidate in candidates)
    branches = deque([0, *starmap(_shared_steps, pairwise(waiting))])
    stages = {0: Stage(data.take(fold.train), outcome.take(fold.train), data.take(fold.test))}
    prepared = None
    while waiting:
        pipeline, depth = waiting.popleft(), branches.popleft()
        stage, learner = stages[depth], pipeline.learner
        for step in pipeline.steps[depth:]:
            # Wide tables take much memory, so keep only the stages that a later candidate starts from.
            stages = {at: kept for at, kept in stages.items() if at in branches}
            stage = stage.after(step)
            stages[len(stage.operations)] = stage
        if prepared is None:
            prepared = learner.prepare(stage.train)
        yield Fitted(pipeline, stage, *learner.solve(prepared, stage.outcome))
        if waiting:
            has_same_steps = branches[0] == len(pipeline.steps) == len(waiting[0].steps)
            prepared = (
                prepared if has_same_steps and type(waiting[0].learner) is type(learner) else None
            )


def _shared_steps(one: Pipeline, other: Pipeline) -> int:
    """How many leading steps are the same, before either is fitted."""
    same = (
        type(a) is type(b) and vars(a) == vars(b)
        for a, b in zip(one.steps, other.steps, strict=False)
    )
    return sum(takewhile(bool, same))


def _score_fold(
    data: Matrix, outcome: Outcome, fold: Fold, candidates: Sequence[Candidate]
) -> Arrays:
    fits = fit_in_fold(data, outcome, fold, candidates)
    # Each fit is let go before the next is made.
    return [_answers(next(fits), candidate, outcome, fold) for candidate in candidates]


def _answers(
    fitted: Fitted, candidate: Candidate, outcome: Outcome, fold: Fold
) -> dict[str, Floats]:
    pipeline, stage, scorer, held_out_scores = fitted
    assert stage.test
    scores = scorer(stage.test.values)
    if not candidate.detailed:
        return {"scores": scores}
    held_out = held_out_scores()
    calibration = pipeline.calibrate(stage.outcome, held_out)
    answers = {"scores": scores, "answers": calibration(scores)}
    if isinstance(calibration, Calibration):
        answers["margins"] = scores - calibration.cut
    if isinstance(scorer, Ballot):
        answers["member_margins"] = scorer.margins(stage.test.values)
    if candidate.beside:
        both = combine_with_covariates(candidate.beside, outcome, fold, held_out, scores)
        answers["covariates_alone"], answers["with_covariates"] = both
    return answers


def cross_validate(
    data: Matrix,
    plan: Plan,
    candidates: Sequence[Candidate],
    runner: Runner,
    stage: str = STAGE,
    folds: Sequence[Fold] = (),
) -> list[OutOfFold]:
    """`folds`, if given, stand in for the plan's own, with the same test rows."""
    folds = folds or plan.folds
    tasks = [(data, plan.outcome, fold, candidates) for fold in folds]
    by_fold = runner.map(_score_fold, tasks, stage)
    found = []
    for parts in zip(*by_fold, strict=True):
        arrays = {
            name: np.empty(plan.assignment.shape + array.shape[1:])
            for name, array in parts[0].items()
        }
        for fold, part in zip(folds, parts, strict=True):
            for name, array in part.items():
                arrays[name][fold.repeat, fold.test] = array
        found.append(OutOfFold(**arrays))
    return found
