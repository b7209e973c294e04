"""The biosignature: modules and features, ranked on all samples."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from omisig.biology.contrast import Contrast, effects, plan_contrast
from omisig.biology.stable import find_stable
from omisig.core.arrays import Floats, Mask
from omisig.core.inputs import case_mask, read_training, with_design
from omisig.core.matrix import Matrix
from omisig.evaluation.folds import plan_one_test
from omisig.learners import UndersamplingEnsemble
from omisig.preprocessing import FeatureFilter, ScaleTransform
from omisig.recipes import build
from omisig.recipes.classifier import parse_recipe
from omisig.recipes.pipeline import apply_steps, learn_steps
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
    contrast: Contrast
    logged: pd.DataFrame
    """The features that passed the filter, on the model's scale, before any correction."""
    imputed: Floats
    """The same, standardised and complete, as the modules saw them."""
    module_values: pd.DataFrame


def explaining_recipe(recipe: Recipe, has_blocks: bool) -> Recipe:
    """The recipe itself if it is an ensemble on modules; else efsf, with the user's own options."""
    if recipe.model in ("efsf", "sparse"):
        return recipe
    usual = "sparse" if has_blocks else None
    modules = usual if recipe.modules == "none" else recipe.modules
    return recipe.model_copy(update={"model": "efsf", "modules": modules, "keep": None})


def signature_of(
    X: Any,
    y: Any,
    *,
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
    is_case = case_mask(y, n_samples, case)
    data = with_design(X, data, subjects, strata, order)
    has_names = isinstance(X, pd.DataFrame)
    names = X.columns.drop(list(recipe.adjust)) if has_names else pd.RangeIndex(n_features)
    return find_signature(recipe, data, is_case, names, false_selections, random_state)


def find_signature(
    recipe: Recipe,
    data: Matrix,
    is_case: Mask,
    names: pd.Index,
    false_selections: float,
    seed: int,
) -> Signature:
    pipeline = build(explaining_recipe(recipe, data.blocks is not None), seed)
    ensemble = pipeline.learner
    assert isinstance(ensemble, UndersamplingEnsemble)
    module_step = pipeline.modules
    cut = pipeline.steps.index(module_step) if module_step else len(pipeline.steps)
    imputed = learn_steps(pipeline.steps[:cut], data, is_case)
    module_values = learn_steps(pipeline.steps[cut:], imputed, is_case)
    ensemble.set_params(member="forest", n_trees=1).learn(
        module_values, is_case
    )  # Only its ranks are used.
    # Tests take the covariates as terms, so they start from the data before the correction.
    logged = apply_steps(pipeline.uncorrected_steps, data)
    kept = pd.Index(pipeline.require(FeatureFilter).output_names(names.to_numpy()))
    contrast = plan_contrast(logged, is_case)
    if not plan_one_test(data, is_case).comparable:
        # A regression would reach across the gap between the groups. This leaves it nothing to test.
        contrast = replace(contrast, nuisance=np.column_stack([contrast.nuisance, contrast.target]))
    markers = effects(contrast, logged.values).set_index(kept)
    on_log2 = pipeline.require(ScaleTransform).feature_scales(logged) != "none"
    markers.insert(4, "fold_change", np.exp2(markers["difference"].where(on_log2)))

    weights = module_step.membership() if module_step else sparse.eye_array(len(kept), format="csr")
    module_names = module_step.output_names(kept) if module_step else kept
    modules = _module_ranks(ensemble, module_values, is_case).set_index(pd.Index(module_names))
    modules.insert(0, "size", np.diff(weights.indptr))
    module_effects = effects(contrast, module_values.values)
    for column in ("effect_size", "p_value", "q_value"):
        modules[column] = module_effects[column].to_numpy()

    # A feature answers for the module it loads on most; one in no module stands alone.
    loads = abs(weights)
    is_member = loads.sum(axis=0) > 0
    home = np.where(is_member, loads.argmax(axis=0), len(modules) + np.arange(len(kept)))
    homes, home_numbers = np.unique(home, return_inverse=True)
    p_values: Floats = markers["p_value"].to_numpy()
    rng = np.random.default_rng(seed)
    stability = find_stable(contrast, logged.values, home_numbers, p_values, false_selections, rng)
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
    values = pd.DataFrame(module_values.values, columns=module_names, copy=False)
    return Signature(
        markers, modules, members, stability.index, contrast, logs, imputed.values, values
    )


def _module_ranks(ensemble: UndersamplingEnsemble, data: Matrix, is_case: Mask) -> pd.DataFrame:
    """The fitted ensemble's ranking, and the one that each selector gives on the same undersamples."""
    table = {"rank": ensemble.ranking_}
    for selector in get_args(Selector):
        other = clone(ensemble).set_params(selector=selector, keep=1)
        other.learn(data, is_case)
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
