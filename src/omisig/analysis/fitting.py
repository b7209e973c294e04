"""The models that a study saves."""

import numpy as np

from omisig.core.arrays import Integers
from omisig.dataset.new_samples import as_question
from omisig.dataset.selection import Dataset
from omisig.recipes import ESTIMATORS, SignatureClassifier, SignatureModel, build
from omisig.recipes.predictor import fit_predictor
from omisig.recipes.whole import Origin
from omisig.settings import Recipe, Study


def fit_model(
    data: Dataset, study: Study, recipe: Recipe, columns: Integers | None = None
) -> SignatureModel:
    """Fitted to all samples, on all features or only some, and ready for `omisig predict`."""
    seed, groups = study.validation.seed, study.groups
    matrix = data.matrix if columns is None else data.matrix.select(columns)
    features = data.features if columns is None else data.features[columns]
    model = ESTIMATORS[data.outcome.kind].from_recipe(recipe, seed)
    model.predictor_ = fit_predictor(build(recipe, seed), matrix, data.outcome)
    model.layout_, model.block_mask_ = data.layout, matrix.blocks
    model.feature_names_in_ = np.array([*features, *recipe.adjust], dtype=object)
    model.n_features_in_, model.kind_ = len(model.feature_names_in_), data.outcome.kind
    if isinstance(model, SignatureClassifier):
        model.classes_ = np.array(data.sides.categories, dtype=object)
        model.case_position_ = 1 if groups.case else None
    reference = None if data.qc_reference is None else data.qc_reference[features].to_numpy()
    model.origin_ = Origin(as_question(groups), dict(data.columns), reference)
    return model
