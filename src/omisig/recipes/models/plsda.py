"""Partial least squares discriminant analysis."""

from omisig.learners import PLSDAModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: PLSDAModel(seed),
    describe=lambda recipe: "partial least squares, tuned by inner cross-validation",
    label="PLS",
    has_components=True,
)
