"""The headline model beside its rivals and baselines, all on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from omisig.analysis.overview import performance_table
from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.dataset.selection import Dataset
from omisig.estimators.inputs import covariate_arrays
from omisig.evaluation.baselines import covariates_alone, level_alone, single_marker
from omisig.evaluation.bootstrap import paired_gain
from omisig.evaluation.calls import performance
from omisig.evaluation.cross_validation import Candidate, OutOfFold, cross_validate
from omisig.evaluation.curves import roc_curve
from omisig.evaluation.evaluate import Evaluation, assess
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import estimate, measure
from omisig.execution.runner import Runner
from omisig.findings import Finding, note, warning
from omisig.outcomes import TwoGroups
from omisig.recipes import build, definition, resolve, serves
from omisig.results.figures import Added
from omisig.results.tables import ABSENT
from omisig.settings import Recipe

SINGLE_MARKER, COVARIATES, LEVEL = "best single marker", "covariates only", "overall level only"
# In place of the papers' models, which need groups.
_LINEAR = ("ridge", "elastic-net")
_NEIGHBOURS_UP_TO = 10_000


@dataclass(frozen=True)
class Models:
    headline: Evaluation
    table: pd.DataFrame
    panel_scores: dict[int, Floats]
    added: Added | None
    other_rocs: pd.DataFrame
    findings: list[Finding]


def panel_recipe(recipe: Recipe, size: int) -> Recipe:
    """If the model is itself a panel, the panel is that model."""
    own = recipe if definition(recipe.model).stands_alone else recipe.for_model("panel")
    return own.model_copy(update={"keep": size})


def evaluate_models(
    data: Dataset,
    plan: Plan,
    recipe: Recipe,
    n_permutations: int,
    sizes: Sequence[int],
    runner: Runner,
) -> Models:
    """`sizes` are those of the panels to try."""
    names = [one for one in definition(recipe.model).rivals if serves(one, type(plan.outcome))]
    rivals = {
        name: recipe.for_model(name) for name in names or _LINEAR * (not plan.outcome.has_groups)
    }
    rivals.pop(recipe.model, None)
    rivals, of_rivals = _affordable(rivals, data.matrix)
    if recipe.adjust and recipe.adjust_on == "controls":
        rivals["confounders fitted on all samples"] = recipe.model_copy(update={"adjust_on": "all"})
    builders = {
        **{name: partial(build, one) for name, one in rivals.items()},
        SINGLE_MARKER: partial(single_marker, recipe.for_model("ridge")),
        LEVEL: partial(level_alone, recipe),
    }
    panels = [partial(build, panel_recipe(recipe, size)) for size in sizes]
    headline = Candidate(partial(build, recipe), True, covariate_arrays(data.covariates))
    others = map(Candidate, (*builders.values(), *panels))
    outcome, *outcomes = cross_validate(data.matrix, plan, [headline, *others], runner)
    evaluation = assess(data.matrix, plan, headline, outcome, n_permutations, runner)

    found = iter(one.scores for one in outcomes)
    scores = {name: next(found) for name in builders}
    panel_scores = {size: next(found) for size in sizes}
    if columns := {**data.batches, **covariate_arrays(data.covariates)}:
        alone = replace(
            data.matrix.with_features(np.empty((len(data.outcome), 0))), covariates=columns
        )
        baseline = [Candidate(covariates_alone)]
        (by_covariates,) = cross_validate(alone, plan, baseline, runner, "Covariates alone")
        scores[COVARIATES] = by_covariates.scores
    shown = {recipe.model: evaluation.scores, **scores}
    if isinstance(plan.outcome, TwoGroups) and outcome.member_margins is not None:
        shown["a single undersample"] = outcome.member_margins
    table = performance_table(plan, shown.values()).set_axis(list(shown))
    if recipe.aim:  # Only the headline model has that cut-off.
        rates = performance(plan, outcome.scores, outcome.margins).rates
        table[list(rates)] = pd.DataFrame([rates], [recipe.model])
    gains = {name: paired_gain(plan, evaluation.scores, one) for name, one in scores.items()}
    table = table.join(pd.DataFrame(gains, ["gain", "gain_low", "gain_high"]).T)
    if plan.confounders:
        scores[recipe.model] = evaluation.scores
        plain = {name: measure(plan.unbalanced, one) for name, one in scores.items()}
        table["unbalanced_figure"] = pd.Series(plain)
    added = _added(plan, outcome, list(data.covariates)) if plan.comparable else None
    findings = (
        _against_covariates(table.loc[COVARIATES], plan.outcome.chance, added) if columns else []
    )
    other_rocs = ABSENT
    if isinstance(plan.outcome, TwoGroups) and plan.comparable:
        curves = {
            name: roc_curve(plan, scores[name])
            for name in (SINGLE_MARKER, COVARIATES)
            if name in scores
        }
        other_rocs = pd.concat(curves, names=["model", None]).reset_index(0).reset_index(drop=True)
    table = table.rename_axis("model").reset_index()
    return Models(evaluation, table, panel_scores, added, other_rocs, [*findings, *of_rivals])


def _affordable(rivals: dict[str, Recipe], data: Matrix) -> tuple[dict[str, Recipe], list[Finding]]:
    """The search for neighbours grows with the square of the features, and a rival is not worth that."""
    has_gaps = (data.summary.observed < len(data.values)).any()
    slow = [name for name, one in rivals.items() if resolve(one).imputer == "knn"]
    if not (slow and has_gaps and data.values.shape[1] > _NEIGHBOURS_UP_TO):
        return rivals, []
    changed = {name: rivals[name].model_copy(update={"imputer": "svd"}) for name in slow}
    return rivals | changed, [note("rival imputer", models=slow)]


def _added(plan: Plan, found: OutOfFold, names: list[str]) -> Added | None:
    """The covariates are predictors here, so only batches and the run order are balanced for."""
    plan = plan.balanced_for(plan.confounders.without_covariates)
    if found.with_covariates is None or found.covariates_alone is None or not plan.comparable:
        return None
    together = estimate(plan, found.with_covariates)
    gain, low, high = paired_gain(plan, found.with_covariates, found.covariates_alone)
    return Added(
        figure=together.value,
        figure_interval=together.interval,
        covariates=names,
        covariates_alone=together.value - gain,
        gain=gain,
        gain_interval=(low, high),
    )


def _against_covariates(baseline: pd.Series, chance: float, added: Added | None) -> list[Finding]:
    if not baseline["figure_low"] > chance or baseline["gain_low"] > 0:
        return []
    if baseline["gain"] >= 0:
        adds = added and added.gain_interval and added.gain_interval[0] > 0
        return [] if adds else [warning("not above covariates", figure=baseline["figure"])]
    code = "below covariates" if baseline["gain_high"] < 0 else "maybe below covariates"
    return [warning(code, figure=baseline["figure"])]


def balanced_for_each(data: Dataset, plan: Plan, scores: Floats) -> pd.DataFrame:
    """For each --covariate: the headline model's figure when that is balanced for too."""
    rows = {}
    for name, column in covariate_arrays(data.covariates).items():
        if name not in data.matrix.covariates:
            confounders = plan.confounders.with_covariates({name: column})
            found = estimate(plan.balanced_for(confounders), scores)
            rows[name] = (found.value, *found.interval)
    return pd.DataFrame(
        list(rows.values()), list(rows), ["figure", "figure_low", "figure_high"], float
    )
