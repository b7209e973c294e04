"""The ensemble paper's final choice."""

from omisig.learners import UndersamplingEnsemble
from omisig.recipes.models import ModelDefinition
from omisig.settings import Recipe

_SELECTORS = {
    "t": "t-test",
    "fisher": "Fisher score",
    "gini": "Gini index",
    "stability": "stability selection",
}


def _learner(recipe: Recipe, seed: int) -> UndersamplingEnsemble:
    return UndersamplingEnsemble(
        recipe.member,
        recipe.selector,
        recipe.keep or "all",
        recipe.vote,
        recipe.n_members,
        recipe.n_trees,
        recipe.replace,
        random_state=seed,
        for_cut_off=bool(recipe.aim),
    )


def _describe(recipe: Recipe) -> str:
    members = (
        "linear SVMs" if recipe.member == "svm" else f"random forests of {recipe.n_trees} trees"
    )
    number = "a tuned number of" if recipe.keep == "auto" else f"the top {recipe.keep}"
    kept = (
        "" if recipe.keep == "all" else f" and to {number} inputs by {_SELECTORS[recipe.selector]}"
    )
    return (
        f"a {recipe.vote} vote of {recipe.n_members} {members}, each fitted to a balanced "
        f"undersample{kept}"
    )


MODEL = ModelDefinition(
    learner=_learner,
    describe=_describe,
    defaults={"imputer": "knn", "modules": "kmeans", "keep": 15},
    ranks_modules=True,
    needs_groups=True,
    label="ensemble on clusters of molecules",
)
