"""An elastic net: logistic for groups, and otherwise linear."""

from omisig.learners import ElasticNetModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: ElasticNetModel(seed),
    describe=lambda recipe: "an elastic net, tuned by inner cross-validation",
)
