"""What the molecules have to beat: the covariates, the overall level, and one marker, each alone."""

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.core.regression import Design
from omisig.learners import PanelModel, RidgeModel
from omisig.preprocessing import ScaleTransform, Standardiser
from omisig.preprocessing.normalise import level_gauges
from omisig.recipes import Pipeline, build
from omisig.settings import Recipe


class CovariatesAsFeatures(Step):
    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.design_ = Design(data.covariates)

    def apply(self, data: Matrix) -> Matrix:
        return data.with_features(self.design_(data.covariates))


class LevelsAsFeatures(Step):
    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.gauges_ = level_gauges(data)

    def apply(self, data: Matrix) -> Matrix:
        blocks = zip(map(data.block, data.block_columns), self.gauges_, strict=True)
        levels = [gauge.levels(block.values, block.floors) for block, gauge in blocks if gauge]
        return data.with_features(np.column_stack(levels))


def covariates_alone(seed: int) -> Pipeline:
    return Pipeline([CovariatesAsFeatures()], RidgeModel(seed))


def level_alone(recipe: Recipe, seed: int) -> Pipeline:
    to_logs = build(recipe, seed).split_after(ScaleTransform)[0]
    return Pipeline([*to_logs, LevelsAsFeatures(), Standardiser()], RidgeModel(seed))


def single_marker(recipe: Recipe, seed: int) -> Pipeline:
    """Unlike a panel, it is taken from the normalised table."""
    return Pipeline(build(recipe, seed).steps, PanelModel(1, seed))
