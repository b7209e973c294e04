"""What the molecules have to beat: the covariates, the overall level, and one marker, each alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.base import Step
from omisig.evaluation.folds import Fold
from omisig.learners import PanelModel, RidgeModel
from omisig.learners.panel import Workspace
from omisig.operations import Operation
from omisig.operations.covariates import CovariateTerms
from omisig.operations.scales import Rescaling
from omisig.outcomes import Outcome
from omisig.preprocessing import ScaleTransform, Standardiser
from omisig.preprocessing.normalise import log_blocks
from omisig.recipes import Pipeline, Stage, build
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


class _AnyMarker(PanelModel):
    """Whichever features the user allows in the panel."""

    def prepare(self, data: Matrix) -> Workspace:
        return super().prepare(replace(data, eligible=None))


def covariates_alone(seed: int) -> Pipeline:
    return Pipeline([CovariatesAsFeatures()], RidgeModel(seed))


def level_alone(recipe: Recipe, seed: int) -> Pipeline:
    to_logs = build(recipe, seed).up_to(ScaleTransform)
    return Pipeline([*to_logs, LevelsAsFeatures(), Standardiser()], RidgeModel(seed))


def single_marker(recipe: Recipe, seed: int) -> Pipeline:
    """Unlike a panel, it is taken from the normalised table."""
    return Pipeline(build(recipe, seed).steps, _AnyMarker(1, seed))


def combine_with_covariates(
    covariates: Mapping[str, np.ndarray],
    outcome: Outcome,
    fold: Fold,
    held_out: Floats,
    scores: Floats,
) -> tuple[Floats, Floats]:
    """The test rows' scores from the covariates alone, and from those and a model's `scores`.

    `held_out` are that model's scores for the training rows, from fits that had not seen them.
    """
    train, test = (
        {name: one[rows] for name, one in covariates.items()} for rows in (fold.train, fold.test)
    )
    terms, learner = CovariateTerms.of(train), RidgeModel(fold.seed)
    outcome = outcome.balanced_for(outcome.confounders.without_covariates).take(fold.train)

    def scored(training: Floats, testing: Floats) -> Floats:
        stage = Stage(Matrix(training), outcome, Matrix(testing)).after(Standardiser())
        assert stage.test
        return learner.solve(stage.train, outcome).scorer(stage.test.values)

    alone = terms(train), terms(test)
    return scored(*alone), scored(
        np.column_stack([alone[0], held_out]), np.column_stack([alone[1], scores])
    )
