"""A linear support vector machine."""

from omisig.learners import LinearSVMModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: LinearSVMModel(seed),
    describe=lambda recipe: "a linear support vector machine, tuned by inner cross-validation",
    needs_groups=True,
)
