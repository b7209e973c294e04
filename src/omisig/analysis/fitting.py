"""The models that a study saves."""

import numpy as np

from omisig.core.arrays import Integers
from omisig.dataset.selection import Dataset
from omisig.recipes import SignatureClassifier, build
from omisig.recipes.classifier import Origin
from omisig.recipes.predictor import fit_predictor
from omisig.settings import Recipe, Study


def fit_model(
    data: Dataset, study: Study, recipe: Recipe, columns: Integers | None = None
) -> SignatureClassifier:
    """Fitted to all samples, on all features or only some, and ready for `omisig predict`."""
    seed, groups = study.validation.seed, study.groups
    matrix = data.matrix if columns is None else data.matrix.select(columns)
    features = data.features if columns is None else data.features[columns]
    model = SignatureClassifier.from_recipe(recipe, seed)
    model.predictor_ = fit_predictor(build(recipe, seed), matrix, data.outcome)
    model.layout_, model.block_mask_ = data.layout, matrix.blocks
    model.feature_names_in_ = np.array([*features, *recipe.adjust], dtype=object)
    model.n_features_in_, model.case_position_ = len(model.feature_names_in_), 1
    model.classes_ = np.array([" or ".join(groups.control), " or ".join(groups.case)], dtype=object)
    reference = None if data.qc_reference is None else data.qc_reference[features].to_numpy()
    model.origin_ = Origin(data.group, groups.case, groups.control, dict(data.columns), reference)
    return model
