"""What more subjects would bring: the learning curve, and the size of a validation study."""

from dataclasses import replace
from functools import partial

import numpy as np

from omisig.core.matrix import Matrix
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.folds import THINNING, Plan, plan_one_test
from omisig.evaluation.metrics import Estimate, estimate
from omisig.execution.runner import Runner
from omisig.outcomes import Outcome, Sizes
from omisig.outcomes.base import FEWEST_SUBJECTS

_PARTS, _MOST_REPEATS = 4, 2
_LARGEST_STUDY = 5000
# An interval this much narrower than 95%'s clears chance in 80% of studies: 1.96 / (1.96 + 0.84).
_FOR_POWER = 0.7


def learning_curve(
    data: Matrix, plan: Plan, candidate: Candidate, runner: Runner
) -> dict[int, Estimate]:
    """By the mean number of subjects trained on, for a quarter, a half and three quarters of them."""
    plan, points = replace(plan, assignment=plan.assignment[:_MOST_REPEATS]), {}
    outcome, folds = plan.outcome, plan.folds
    parts = [
        outcome.take(fold.train).assign_folds(_PARTS, plan.stream(THINNING, number))
        for number, fold in enumerate(folds)
    ]
    for kept in range(1, _PARTS):
        thinned = [
            replace(one, train=one.train[own < kept]) for one, own in zip(folds, parts, strict=True)
        ]
        trained_on = [outcome.take(fold.train) for fold in thinned if len(fold.train)]
        if (
            len(trained_on) == len(folds)
            and min(one.most_folds for one in trained_on) >= FEWEST_SUBJECTS
        ):
            stage = f"Learning curve, {kept / _PARTS:.0%}"
            points[mean_subjects(trained_on)] = partial(
                cross_validate, data, plan, [candidate], stage=stage, folds=thinned
            )
    found = runner.side_by_side(list(points.values()))
    return {size: estimate(plan, one.scores) for size, (one,) in zip(points, found, strict=True)}


def mean_subjects(outcomes: list[Outcome]) -> int:
    return round(np.mean([len(one.by_person.subject_kinds) for one in outcomes]))


def validation_sizes(outcome: Outcome, figure: float) -> tuple[int | None, int | None]:
    """New subjects, mixed as these are: to beat chance with 80% power, and for a margin of 0.05."""
    sizes, now = plan_one_test(outcome).unbalanced.sizes, len(outcome.subject_kinds)

    def interval(count: float) -> tuple[float, float]:
        scaled = Sizes(
            tuple(one * count / now for one in sizes.groups), sizes.pairs * (count / now) ** 2
        )
        return outcome.interval(figure, scaled, cross_validated=False)

    counts = np.unique(np.geomspace(2, _LARGEST_STUDY / 10, 70).round().astype(int) * 10).tolist()
    to_confirm = (one for one in counts if interval(one * _FOR_POWER**2)[0] > outcome.chance)
    to_measure = (one for one in counts if np.ptp(interval(one)) <= 0.1)
    return next(to_confirm, None), next(to_measure, None)
