"""From a recipe's settings to its steps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Learner, Step
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.learners import (
    ConsensusModel,
    ElasticNetModel,
    LinearSVMModel,
    PanelModel,
    PLSDAModel,
    RBFSVMModel,
    RidgeModel,
    UndersamplingEnsemble,
)
from omisig.modules import (
    HierarchicalModules,
    KMeansModules,
    Modules,
    SparseCoding,
    SparseCodingImputer,
)
from omisig.modules.hierarchical import check_linkage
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
from omisig.settings import Recipe

_TUNED = {
    "ridge": RidgeModel,
    "elastic-net": ElasticNetModel,
    "plsda": PLSDAModel,
    "svm-linear": LinearSVMModel,
    "svm-rbf": RBFSVMModel,
}
_NAMED: dict[str, dict[str, Any]] = {
    "consensus": {"modules": "none"},
    "efsf": {"imputer": "knn", "modules": "kmeans", "keep": 15},
    "sparse": {"modules": "sparse", "keep": "all"},
    "panel": {"imputer": "mean", "modules": "none", "keep": 5},
    **{name: {"imputer": "mean", "modules": "none"} for name in _TUNED},
}
R = TypeVar("R", bound=Recipe)
S = TypeVar("S", bound=Step)


def resolve(recipe: R) -> R:
    """Fill the options left unset with those of the named model."""
    return recipe.with_defaults(_NAMED[recipe.model])


def check_feasible(recipe: Recipe, n_features: int) -> None:
    """Refuse now what a later step would refuse only after the imputer's work."""
    if recipe.modules == "hierarchical":
        check_linkage(recipe.linkage, n_features)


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

    @property
    def uncorrected_steps(self) -> list[Step]:
        """Those that lead to filtered, normalised logs."""
        return self.split_after(Normaliser)[0]

    def split_after(self, kind: type[Step]) -> tuple[list[Step], list[Step]]:
        """The steps up to and including the first of this kind, and the rest."""
        cut = self.steps.index(self.require(kind)) + 1
        return self.steps[:cut], self.steps[cut:]


def build(recipe: Recipe, seed: int | None) -> Pipeline:
    """Unfitted. A step's seed depends on its role alone, so recipes can share fitted prefixes."""
    recipe = resolve(recipe)
    imputer_seed, module_seed, learner_seed = map(
        int, np.random.SeedSequence(seed).generate_state(3)
    )
    steps: list[Step] = [FeatureFilter(recipe.max_missing), ScaleTransform(recipe.scale)]
    # Normalising needs every feature, and a panel is measured without the others.
    steps.append((DilutionCheck if recipe.model == "panel" else Normaliser)(recipe.normalise))
    if recipe.adjust:
        steps.append(ConfounderCorrection(recipe.adjust, recipe.adjust_on))
    steps += [Standardiser(), ConfounderCheck()]
    # Sparse coding and the consensus deal with gaps themselves.
    takes_gaps = recipe.model == "consensus" and recipe.modules == "none" and not recipe.imputer
    if recipe.modules != "sparse" and not takes_gaps:
        steps.append(_imputer(recipe, imputer_seed))
    if recipe.modules != "none":
        steps += [_modules(recipe, module_seed), Standardiser()]
    return Pipeline(steps, _learner(recipe, learner_seed))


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


def _learner(recipe: Recipe, seed: int) -> Learner:
    if recipe.model == "consensus":
        return ConsensusModel(seed)
    if recipe.model in _TUNED:
        return _TUNED[recipe.model](seed)
    if recipe.model == "panel":
        if not isinstance(recipe.keep, int):
            raise InputError("For a panel, keep must be its number of features.")
        return PanelModel(recipe.keep, seed)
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
