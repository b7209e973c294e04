"""One recipe, evaluated in full."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.inputs import case_mask, read_training, two_groups_of
from omisig.evaluation.calls import Performance, performance
from omisig.evaluation.cross_validation import Candidate, OutOfFold, cross_validate
from omisig.evaluation.folds import Plan, plan_folds
from omisig.evaluation.metrics import measure
from omisig.evaluation.permutation import PermutationTest, permutation_test
from omisig.evaluation.usefulness import brier_score
from omisig.evaluation.verdict import Verdict, judge
from omisig.execution.runner import Runner
from omisig.outcomes import TwoGroups
from omisig.recipes import build, check_feasible, with_scales
from omisig.recipes.classifier import parse_recipe
from omisig.settings import Model, Permutations, Validation, checked, default_effort


@dataclass(frozen=True)
class Evaluation(Performance):
    """Cases are compared with controls that are alike in `balanced_for`. NaN if too few are."""

    verdict: Verdict
    balanced_for: list[str]
    unbalanced_auc: float
    """Of every case against every control."""
    permutation_p: float | None
    majority_accuracy: float
    """The accuracy of always answering the larger group."""
    single_undersample: Performance | None
    """For an ensemble: how its members do alone, on average."""
    brier_score: float
    repeat_probabilities: Floats = field(repr=False)
    """Out-of-fold probabilities, repeats by samples."""
    scores: Floats = field(repr=False)
    """Out-of-fold scores, repeats by samples."""
    plan: Plan[TwoGroups] = field(repr=False)
    permutation: PermutationTest | None = field(repr=False)

    @property
    def probabilities(self) -> Floats:
        """Each sample's out-of-fold probability, averaged over the repeats."""
        return self.repeat_probabilities.mean(axis=0)


def assess(
    data: Matrix,
    plan: Plan[TwoGroups],
    candidate: Candidate,
    held_out: OutOfFold,
    n_permutations: int,
    runner: Runner,
) -> Evaluation:
    """The figures for a detailed candidate that has been cross-validated."""
    assert held_out.probabilities is not None
    test = None
    if n_permutations and plan.comparable:
        test = permutation_test(data, plan, candidate, held_out.scores, n_permutations, runner)
    case_share = float(np.average(plan.outcome.is_case, weights=plan.weights))
    members = held_out.member_margins
    figures = performance(plan, held_out.scores)
    return Evaluation(
        **vars(figures),
        verdict=judge(TwoGroups, figures.auc_interval, test.p if test else None),
        balanced_for=plan.confounders.names,
        unbalanced_auc=measure(plan.unbalanced, held_out.scores),
        permutation_p=test.p if test else None,
        majority_accuracy=max(case_share, 1 - case_share),
        single_undersample=None if members is None else performance(plan, members),
        brier_score=brier_score(plan.outcome.is_case, held_out.probabilities, plan.weights),
        repeat_probabilities=held_out.probabilities,
        scores=held_out.scores,
        plan=plan,
        permutation=test,
    )


def evaluate(
    X: Any,
    y: Any,
    model: Model | None = None,
    *,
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
    case
        The cases' label in y. It may be left out if that is True or 1.
    subjects
        Each sample's subject, if some were measured more than once.
    strata
        Each sample's batch or site. Cases are compared with the controls of their own.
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
    groups = two_groups_of(X, data, case_mask(y, len(data.values), case), subjects, strata, order)
    effort = default_effort(*data.values.shape)
    permutations = checked(
        Permutations,
        effort["permutations"] if permutations is None else permutations,
        "permutations",
    )
    validation = validation.with_defaults(effort)
    plan = plan_folds(groups, validation)
    candidate = Candidate(partial(build, with_scales(recipe, data)), detailed=True)
    with Runner(validation.jobs, scheduler=validation.scheduler) as runner:
        (held_out,) = cross_validate(data, plan, [candidate], runner)
        return assess(data, plan, candidate, held_out, permutations, runner)
