"""Elastic-net logistic regression."""

from omisig.learners import ElasticNetModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: ElasticNetModel(seed),
    describe=lambda recipe: "elastic-net logistic regression, tuned by inner cross-validation",
)
