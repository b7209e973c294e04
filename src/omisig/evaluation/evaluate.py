"""One recipe, evaluated in full."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.inputs import read_outcome, read_training, with_design
from omisig.evaluation.calls import Performance, performance
from omisig.evaluation.cross_validation import STAGE, Candidate, OutOfFold, cross_validate
from omisig.evaluation.folds import Plan, plan_folds
from omisig.evaluation.metrics import estimate, measure
from omisig.evaluation.permutation import PermutationTest, permutation_test
from omisig.evaluation.usefulness import brier_score
from omisig.evaluation.verdict import Verdict, judge
from omisig.execution.runner import Runner
from omisig.outcomes import TwoGroups
from omisig.recipes import build, check_feasible, check_serves, with_scales
from omisig.recipes.whole import parse_recipe
from omisig.settings import Model, Permutations, Validation, checked, default_effort


@dataclass(frozen=True)
class Evaluation:
    """Only samples that are alike in `balanced_for` are compared. The figures are NaN if too few are."""

    metric: str
    estimate: float
    interval: tuple[float, float]
    verdict: Verdict
    balanced_for: list[str]
    unbalanced_estimate: float
    """Of every sample against every other."""
    permutation_p: float | None
    held_out: OutOfFold = field(repr=False)
    plan: Plan = field(repr=False)
    permutation: PermutationTest | None = field(repr=False)

    @property
    def scores(self) -> Floats:
        """Out-of-fold scores, repeats by samples."""
        return self.held_out.scores

    @property
    def answers(self) -> Floats:
        """The same, calibrated."""
        assert self.held_out.answers is not None
        return self.held_out.answers


@dataclass(frozen=True)
class TwoGroupEvaluation(Evaluation, Performance):
    unbalanced_auc: float
    majority_accuracy: float
    """The accuracy of always answering the larger group."""
    single_undersample: Performance | None
    """For an ensemble: how its members do alone, on average."""
    brier_score: float

    @property
    def probabilities(self) -> Floats:
        """Each sample's out-of-fold probability, averaged over the repeats."""
        return self.answers.mean(axis=0)


def assess(
    data: Matrix,
    plan: Plan,
    candidate: Candidate,
    held_out: OutOfFold,
    n_permutations: int,
    runner: Runner,
) -> Evaluation:
    """The figures for a detailed candidate that has been cross-validated."""
    test, found = None, estimate(plan, held_out.scores)
    if plan.comparable:
        runner.watcher.announce(STAGE, len(plan.folds), (found.value, *found.interval))
    if n_permutations and plan.comparable:
        test = permutation_test(data, plan, candidate, held_out.scores, n_permutations, runner)
    evaluation = Evaluation(
        plan.outcome.metric,
        *found,
        verdict=judge(type(plan.outcome), found.interval, test.p if test else None),
        balanced_for=plan.confounders.names,
        unbalanced_estimate=measure(plan.unbalanced, held_out.scores),
        permutation_p=test.p if test else None,
        held_out=held_out,
        plan=plan,
        permutation=test,
    )
    return _with_calls(evaluation) if isinstance(plan.outcome, TwoGroups) else evaluation


def _with_calls(evaluation: Evaluation) -> TwoGroupEvaluation:
    plan, members = evaluation.plan, evaluation.held_out.member_margins
    case_share = float(np.average(plan.outcome.is_case, weights=plan.weights))
    return TwoGroupEvaluation(
        **vars(evaluation),
        **vars(performance(plan, evaluation.scores, evaluation.held_out.margins)),
        unbalanced_auc=evaluation.unbalanced_estimate,
        majority_accuracy=max(case_share, 1 - case_share),
        single_undersample=None if members is None else performance(plan, members),
        brier_score=brier_score(plan.outcome.is_case, evaluation.answers, plan.weights),
    )


def evaluate(
    X: Any,
    y: Any,
    model: Model | None = None,
    *,
    outcome: str | None = None,
    case: Any = None,
    subjects: Any = None,
    strata: Any = None,
    order: Any = None,
    permutations: int | None = None,
    random_state: int | None = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate a recipe on a raw table, samples by features, with NaN allowed.

    X may also be several blocks: a dict of DataFrames, with y a Series, all indexed by sample id.

    Parameters
    ----------
    outcome
        "classes" or "continuous", if y is one of those. Times are given as for `SignatureSurvival`.
    case
        The cases' label in y. It may be left out if that is True or 1.
    subjects
        Each sample's subject, if some were measured more than once.
    strata
        Each sample's batch or site. Samples are compared with those of their own.
    order
        Each sample's place in the run, which is balanced for as the columns in `adjust` are.
    options
        `folds`, `repeats`, `jobs` and `scheduler`, and any parameter of `SignatureClassifier`.
    """
    if random_state is not None:
        options["seed"] = random_state
    names = Validation.model_fields.keys() & options.keys()
    validation = Validation.parse({name: options.pop(name) for name in names})
    recipe = parse_recipe({"model": model, **options})
    X, data, _ = read_training(X, y, recipe.adjust)
    check_feasible(recipe, data.values.shape[1])
    asked = with_design(
        X, data, read_outcome(y, len(data.values), outcome, case), subjects, strata, order
    )
    check_serves(recipe, type(asked))
    effort = default_effort(*data.values.shape)
    permutations = checked(
        Permutations,
        effort["permutations"] if permutations is None else permutations,
        "permutations",
    )
    validation = validation.with_defaults(effort)
    plan = plan_folds(asked, validation)
    candidate = Candidate(partial(build, with_scales(recipe, data)), detailed=True)
    with Runner(validation.jobs, scheduler=validation.scheduler) as runner:
        (held_out,) = cross_validate(data, plan, [candidate], runner)
        return assess(data, plan, candidate, held_out, permutations, runner)
