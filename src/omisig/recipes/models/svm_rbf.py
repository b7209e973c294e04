"""A Gaussian support vector machine."""

from omisig.learners import RBFSVMModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: RBFSVMModel(seed),
    describe=lambda recipe: "a Gaussian support vector machine, tuned by inner cross-validation",
    needs_groups=True,
)
