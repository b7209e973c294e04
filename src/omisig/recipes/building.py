"""From a recipe's settings to its steps."""

from typing import get_args

import numpy as np

from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.estimators.base import Step
from omisig.modules import HierarchicalModules, KMeansModules, SparseCoding, SparseCodingImputer
from omisig.modules.hierarchical import check_linkage
from omisig.outcomes import Outcome, TwoGroups
from omisig.preprocessing import (
    ConfounderCorrection,
    EMImputer,
    FeatureFilter,
    HalfMinImputer,
    KNNFeatureImputer,
    MeanImputer,
    Normaliser,
    ScaleTransform,
    Standardiser,
    SVDImputer,
)
from omisig.preprocessing.normalise import DilutionCheck
from omisig.preprocessing.weighing import ConfounderCheck
from omisig.preprocessing.zeros import ZerosAmongLogs, scales_of
from omisig.recipes.models import definition
from omisig.recipes.pipeline import Pipeline
from omisig.settings import Model, Recipe


def resolve[R: Recipe](recipe: R) -> R:
    """Fill the options left unset with those of the named model."""
    return recipe.with_defaults(dict(definition(recipe.model).defaults))


def with_scales[R: Recipe](recipe: R, data: Matrix) -> R:
    return recipe.model_copy(update={"scale": scales_of(data, recipe.scale)})


def serves(model: str, kind: type[Outcome]) -> bool:
    return kind.has_groups or not definition(model).needs_groups


def check_serves(recipe: Recipe, kind: type[Outcome]) -> None:
    if not serves(recipe.model, kind):
        others = [model for model in get_args(Model) if serves(model, kind)]
        raise InputError(
            f"The model {recipe.model!r} compares groups, and cannot predict a number or a time. "
            f"Choose one of {listing(others)}."
        )
    if recipe.aim and kind is not TwoGroups:
        raise InputError(f"--{recipe.aim[0]} needs cases and controls. Leave it out.")
    if recipe.adjust and recipe.adjust_on == "controls" and kind is not TwoGroups:
        raise InputError('adjust_on "controls" needs cases and controls. Leave it out.')


def check_feasible(recipe: Recipe, n_features: int) -> None:
    """Refuse now what a later step would refuse only after the imputer's work."""
    if recipe.modules == "hierarchical":
        check_linkage(recipe.linkage, n_features)


def leaves_gaps(recipe: Recipe) -> bool:
    """To sparse coding, or to a learner that deals with them itself."""
    to_learner = (
        definition(recipe.model).own_gaps and recipe.modules == "none" and not recipe.imputer
    )
    return bool(to_learner) or recipe.modules == "sparse"


def build(recipe: Recipe, seed: int | None) -> Pipeline:
    """A step's seed depends on its role alone, so recipes can share fitted prefixes."""
    recipe, model = resolve(recipe), definition(recipe.model)
    imputer_seed, module_seed, learner_seed = map(
        int, np.random.SeedSequence(seed).generate_state(3)
    )
    levelling = DilutionCheck if model.stands_alone else Normaliser
    steps = [
        ZerosAmongLogs(recipe.scale),
        FeatureFilter(recipe.max_missing),
        ScaleTransform(recipe.scale),
        levelling(recipe.normalise),
    ]
    if recipe.adjust:
        steps.append(ConfounderCorrection(recipe.adjust, recipe.adjust_on))
    steps += [Standardiser(), ConfounderCheck()]
    if not leaves_gaps(recipe):
        steps.append(_imputer(recipe, imputer_seed))
    if recipe.modules != "none":
        steps += [_modules(recipe, module_seed), Standardiser()]
    return Pipeline(steps, model.learner(recipe, learner_seed), recipe.aim)


def _imputer(recipe: Recipe, seed: int) -> Step:
    match recipe.imputer:
        case "halfmin":
            return HalfMinImputer(log_base=2)
        case "mean":
            return MeanImputer()
        case "em":
            return EMImputer()
        case "svd":
            return SVDImputer(random_state=seed)
        case "sparse":
            return SparseCodingImputer(alpha=recipe.alpha, random_state=seed)
    return KNNFeatureImputer()


def _modules(recipe: Recipe, seed: int) -> Step:
    if recipe.modules == "hierarchical":
        return HierarchicalModules(recipe.n_modules, recipe.linkage)
    if recipe.modules == "sparse":
        return SparseCoding(recipe.n_modules, recipe.alpha, random_state=seed)
    return KMeansModules(recipe.n_modules, random_state=seed)
