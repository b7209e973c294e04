"""A linear score on a few features."""

from omisig.errors import InputError
from omisig.learners import PanelModel
from omisig.recipes.models import ModelDefinition
from omisig.settings import Recipe


def _learner(recipe: Recipe, seed: int) -> PanelModel:
    if not isinstance(recipe.keep, int):
        raise InputError("For a panel, keep must be its number of features.")
    return PanelModel(recipe.keep, seed)


MODEL = ModelDefinition(
    learner=_learner,
    describe=lambda recipe: (
        f"ridge regression on {recipe.keep} features chosen by forward selection"
    ),
    defaults={"imputer": "mean", "modules": "none", "keep": 5},
    stands_alone=True,
)
