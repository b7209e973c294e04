"""The biosignature: modules and features, ranked on all samples."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.inputs import read_outcome, read_training, with_design
from omisig.evaluation.folds import plan_one_test
from omisig.learners import UndersamplingEnsemble
from omisig.markers.contrast import Contrast, plan_contrast
from omisig.markers.effects import marker_effects
from omisig.markers.stable import find_stable
from omisig.modules.base import module_names
from omisig.operations.modules import ToModules
from omisig.operations.scales import Select
from omisig.outcomes import Outcome, TwoGroups
from omisig.preprocessing import Normaliser
from omisig.recipes import Stage, build, definition, resolve
from omisig.recipes.whole import parse_recipe
from omisig.settings import DEFAULT_FALSE_SELECTIONS, Recipe, Selector


@dataclass(frozen=True)
class Signature:
    markers: pd.DataFrame
    """One row per feature, best module first."""
    modules: pd.DataFrame
    """One row per module, best first."""
    members: pd.DataFrame
    """One row per module and member, with its weight."""
    stability_index: float | None
    contrasts: list[Contrast]
    """One for each of the outcome's questions."""
    logged: pd.DataFrame
    """The features that passed the filter, on the model's scale, before any correction."""
    imputed: Floats
    """The same, standardised and complete, as the modules saw them."""
    module_values: pd.DataFrame


def explaining_recipe(recipe: Recipe, has_blocks: bool) -> Recipe:
    """The recipe itself if it is an ensemble on modules; else efsf, with the user's own options."""
    if definition(recipe.model).ranks_modules:
        return recipe
    usual = "sparse" if has_blocks else None
    modules = usual if recipe.modules == "none" else recipe.modules
    return recipe.model_copy(update={"model": "efsf", "modules": modules, "keep": None})


def signature_of(
    X: Any,
    y: Any,
    *,
    outcome: str | None = None,
    case: Any = None,
    subjects: Any = None,
    strata: Any = None,
    order: Any = None,
    false_selections: float = DEFAULT_FALSE_SELECTIONS,
    random_state: int = 0,
    **options: Any,
) -> Signature:
    """The markers and modules of a raw table. The arguments are as for `evaluate`."""
    recipe = parse_recipe(options)
    X, data, _ = read_training(X, y, recipe.adjust)
    n_samples, n_features = data.values.shape
    asked = with_design(X, data, read_outcome(y, n_samples, outcome, case), subjects, strata, order)
    has_names = isinstance(X, pd.DataFrame)
    names = X.columns.drop(list(recipe.adjust)) if has_names else pd.RangeIndex(n_features)
    return find_signature(recipe, data, asked, names, false_selections, random_state)


def find_signature(
    recipe: Recipe,
    data: Matrix,
    outcome: Outcome,
    names: pd.Index,
    false_selections: float,
    seed: int,
) -> Signature:
    recipe = resolve(explaining_recipe(recipe, data.blocks is not None))
    pipeline = build(recipe, seed)
    # Tests take the confounders as terms, so they start from the data before the correction.
    to_logs = pipeline.up_to(Normaliser)
    # The modules and their standardising come last.
    cut = len(pipeline.steps) - 2 * (recipe.modules != "none")
    uncorrected = Stage(data, outcome).after(*to_logs)
    complete = uncorrected.after(*pipeline.steps[len(to_logs) : cut])
    final = complete.after(*pipeline.steps[cut:])
    logged, imputed, module_values = uncorrected.train, complete.train, final.train
    kept = pd.Index(names.to_numpy()[_find(final, Select)[0].columns])
    contrasts = [plan_contrast(one) for one in outcome.questions]
    if not plan_one_test(outcome).comparable:
        # A regression would reach across the gap between the groups. This leaves it nothing to test.
        contrasts = [
            replace(one, nuisance=np.column_stack([one.nuisance, one.target])) for one in contrasts
        ]
    markers = marker_effects(outcome, contrasts, logged.values).set_index(kept)
    on_log2 = np.array(logged.scales)[logged.block_numbers] != "none"
    markers.insert(4, "fold_change", np.exp2(markers["difference"].where(on_log2)))

    grouping = _find(final, ToModules)
    weights = grouping[0].membership() if grouping else sparse.eye_array(len(kept), format="csr")
    labels = module_names(weights.shape[0]) if grouping else kept
    module_effects = marker_effects(outcome, contrasts, module_values.values)
    if isinstance(outcome, TwoGroups):
        assert isinstance(pipeline.learner, UndersamplingEnsemble)
        modules = _module_ranks(pipeline.learner, final)
    else:
        ranks = module_effects["p_value"].rank(method="first", na_option="bottom")
        modules = pd.DataFrame({"rank": ranks.astype(int)})
    modules = modules.set_index(pd.Index(labels))
    modules.insert(0, "size", np.diff(weights.indptr))
    for column in ("effect_size", "p_value", "q_value"):
        modules[column] = module_effects[column].to_numpy()
    # A module of one is its feature, and must not get another effect from imputing and correcting.
    alone = np.flatnonzero(modules["size"] == 1)
    own = markers.iloc[weights.indices[weights.indptr[alone]]][
        ["effect_size", "p_value", "q_value"]
    ]
    modules.loc[modules.index[alone], own.columns] = own.to_numpy(float)

    # A feature answers for the module it loads on most; one in no module stands alone.
    loads = abs(weights)
    is_member = loads.sum(axis=0) > 0
    home = np.where(is_member, loads.argmax(axis=0), len(modules) + np.arange(len(kept)))
    homes, home_numbers = np.unique(home, return_inverse=True)
    p_values: Floats = markers["p_value"].to_numpy()
    rng = np.random.default_rng(seed)
    stability = find_stable(contrasts, logged.values, home_numbers, p_values, false_selections, rng)
    by_home = pd.DataFrame(
        {
            "stable": stability.stable_modules,
            "half_sample_frequency": stability.frequency,
            "expected_false": stability.expected_false,
        },
        index=homes,
    )
    for column, values in by_home.reindex(range(len(modules))).items():
        modules[column] = values.eq(True).to_numpy() if column == "stable" else values.to_numpy()

    markers.insert(0, "module", np.where(is_member, modules.index[home * is_member], ""))
    markers.insert(1, "stable", stability.stable_features)
    ranks = modules.filter(regex="^rank|^selection_frequency")
    markers = markers.join(ranks, on="module")
    markers["half_sample_frequency"] = stability.frequency[home_numbers]
    markers = _with_filtered(markers, names, data)

    entries = weights.tocoo()
    members = pd.DataFrame(
        {"module": modules.index[entries.row], "feature": kept[entries.col], "weight": entries.data}
    )
    modules = modules.sort_values("rank").rename_axis("module").reset_index()
    logs = pd.DataFrame(logged.values, columns=kept, copy=False)
    values = pd.DataFrame(module_values.values, columns=labels, copy=False)
    return Signature(
        markers, modules, members, stability.index, contrasts, logs, imputed.values, values
    )


def _find[Kind](stage: Stage, kind: type[Kind]) -> list[Kind]:
    return [one for one in stage.operations if isinstance(one, kind)]


def _module_ranks(ensemble: UndersamplingEnsemble, stage: Stage) -> pd.DataFrame:
    """The ensemble's ranking, and the one that each selector gives on the same undersamples."""
    workspace = ensemble.prepare(stage.train)
    ensemble.set_params(member="forest", n_trees=1).learn(workspace, stage.outcome)
    table = {"rank": ensemble.ranking_}
    for selector in get_args(Selector):
        other = clone(ensemble).set_params(selector=selector, keep=1)
        other.learn(workspace, stage.outcome)
        table[f"rank_{selector}"] = other.ranking_
    return pd.DataFrame({**table, "selection_frequency": ensemble.selection_frequency_})


def _with_filtered(markers: pd.DataFrame, names: pd.Index, data: Matrix) -> pd.DataFrame:
    """Every feature gets a row, also one that the filter dropped."""
    used = names.isin(markers.index)
    markers = markers.reindex(names).assign(
        module=lambda table: table["module"].fillna(""),
        stable=lambda table: table["stable"].eq(True),
        missing=1 - data.summary.observed / len(data.values),
        used=used,
    )
    ranks = dict.fromkeys(markers.filter(regex="^rank").columns, "Int64")
    markers = markers.astype(ranks).sort_values(["rank", "p_value"], kind="stable")
    return markers.rename_axis("feature").reset_index()
