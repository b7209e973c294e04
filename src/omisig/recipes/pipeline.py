"""From a recipe's settings to its steps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Learner, Step
from omisig.core.matrix import Matrix
from omisig.learners import UndersamplingEnsemble
from omisig.modules import (
    HierarchicalModules,
    KMeansModules,
    Modules,
    SparseCoding,
    SparseCodingImputer,
)
from omisig.preprocessing import (
    ConfounderCorrection,
    EMImputer,
    FeatureFilter,
    HalfMinImputer,
    KNNFeatureImputer,
    ScaleTransform,
    Standardiser,
    SVDImputer,
)
from omisig.settings import Recipe

_NAMED: dict[str, dict[str, Any]] = {
    "efsf": {"imputer": "knn", "modules": "kmeans", "keep": 15},
    "sparse": {"imputer": "knn", "modules": "sparse", "keep": "all"},
}
R = TypeVar("R", bound=Recipe)
S = TypeVar("S", bound=Step)


def resolve(recipe: R) -> R:
    """Fill the options left unset with those of the named model."""
    named = _NAMED[recipe.model]
    unset = {name: value for name, value in named.items() if getattr(recipe, name) is None}
    return recipe.model_copy(update=unset)


def learn_steps(steps: Iterable[Step], data: Matrix, is_case: Mask) -> Matrix:
    for step in steps:
        step.learn(data, is_case)
        data = step.apply(data)
    return data


def apply_steps(steps: Iterable[Step], data: Matrix) -> Matrix:
    for step in steps:
        data = step.apply(data)
    return data


@dataclass
class Pipeline:
    steps: list[Step]
    learner: Learner

    def scores(self, data: Matrix) -> Floats:
        return self.learner.scores(apply_steps(self.steps, data))

    @property
    def modules(self) -> Modules | None:
        return next((s for s in self.steps if isinstance(s, Modules) and s.makes_modules), None)

    def find(self, kind: type[S]) -> S | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    def require(self, kind: type[S]) -> S:
        return next(step for step in self.steps if isinstance(step, kind))

    def position(self, kind: type[S]) -> int:
        return self.steps.index(self.require(kind))


def build(recipe: Recipe, seed: int | None) -> Pipeline:
    """Unfitted. A step's seed depends on its role alone, so recipes can share fitted prefixes."""
    recipe = resolve(recipe)
    imputer_seed, module_seed, learner_seed = map(
        int, np.random.SeedSequence(seed).generate_state(3)
    )
    steps: list[Step] = [ScaleTransform(recipe.scale), FeatureFilter(recipe.max_missing)]
    if recipe.adjust:
        steps.append(ConfounderCorrection(recipe.adjust, recipe.adjust_on))
    steps.append(Standardiser())
    if recipe.modules != "sparse":
        steps.append(_imputer(recipe, imputer_seed))
    if recipe.modules != "none":
        steps += [_modules(recipe, module_seed), Standardiser()]
    return Pipeline(steps, _ensemble(recipe, learner_seed))


def _imputer(recipe: Recipe, seed: int) -> Step:
    match recipe.imputer:
        case "halfmin":
            return HalfMinImputer(log_base=2)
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


def _ensemble(recipe: Recipe, seed: int) -> UndersamplingEnsemble:
    return UndersamplingEnsemble(
        recipe.member,
        recipe.selector,
        recipe.keep or "all",
        recipe.vote,
        recipe.n_members,
        recipe.n_trees,
        recipe.replace,
        random_state=seed,
    )
