"""The parts that each command takes."""

from omisig.settings.options import Composed
from omisig.settings.parts import (
    Columns,
    Extras,
    GridRecipe,
    Groups,
    Reading,
    Recipe,
    Search,
    Selection,
    Use,
    Validation,
)


class Inspection(Composed):
    reading: Reading


class Scoring(Composed):
    """Unset groups and columns are those of the training study."""

    groups: Groups
    columns: Columns
    reading: Reading
    use: Use


class Analysis(Composed):
    """What `omisig run` and `omisig compare` share."""

    groups: Groups
    columns: Columns
    selection: Selection
    reading: Reading
    recipe: Recipe
    validation: Validation

    @property
    def named_columns(self) -> list[str]:
        design = dict(self.columns).values()
        named = (*self.groups.columns, *design, *self.recipe.adjust, *self.selection.covariate)
        return [name for name in named if name]


class Study(Analysis):
    extras: Extras

    @property
    def named_columns(self) -> list[str]:
        return [*super().named_columns, *self.extras.subgroup, *self.extras.describe]


class Comparison(Analysis):
    recipe: GridRecipe
    search: Search
