"""What the molecules have to beat: the covariates, the overall level, and one marker, each alone."""

from dataclasses import dataclass

import numpy as np

from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.learners import PanelModel, RidgeModel
from omisig.operations import Operation
from omisig.operations.covariates import CovariateTerms
from omisig.operations.scales import Rescaling
from omisig.preprocessing import ScaleTransform, Standardiser
from omisig.preprocessing.normalise import log_blocks
from omisig.recipes import Pipeline, build
from omisig.settings import Recipe


@dataclass(frozen=True)
class _ToCovariates(Operation):
    terms: CovariateTerms

    def __call__(self, data: Matrix) -> Matrix:
        return data.with_features(self.terms(data.covariates))


@dataclass(frozen=True)
class _ToLevels(Operation):
    gauges: list[Rescaling | None]

    def __call__(self, data: Matrix) -> Matrix:
        blocks = zip(map(data.block, data.block_columns), self.gauges, strict=True)
        levels = [gauge.levels(block.values) for block, gauge in blocks if gauge]
        return data.with_features(np.column_stack(levels))


class CovariatesAsFeatures(Step):
    def learn(self, data: Matrix) -> Operation:
        return _ToCovariates(CovariateTerms.of(data.covariates))


class LevelsAsFeatures(Step):
    def learn(self, data: Matrix) -> Operation:
        return _ToLevels([block.rescaling("ratio") for block in log_blocks(data)])


def covariates_alone(seed: int) -> Pipeline:
    return Pipeline([CovariatesAsFeatures()], RidgeModel(seed))


def level_alone(recipe: Recipe, seed: int) -> Pipeline:
    to_logs = build(recipe, seed).up_to(ScaleTransform)
    return Pipeline([*to_logs, LevelsAsFeatures(), Standardiser()], RidgeModel(seed))


def single_marker(recipe: Recipe, seed: int) -> Pipeline:
    """Unlike a panel, it is taken from the normalised table."""
    return Pipeline(build(recipe, seed).steps, PanelModel(1, seed))
