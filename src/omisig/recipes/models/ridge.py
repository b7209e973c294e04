"""Ridge regression."""

from omisig.learners import RidgeModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: RidgeModel(seed),
    describe=lambda recipe: "ridge regression, tuned by inner cross-validation",
)
