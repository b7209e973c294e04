"""The models that a study saves."""

import numpy as np

from omisig.core.arrays import Integers
from omisig.recipes import SignatureClassifier
from omisig.settings import Recipe, Study
from omisig.study.data import StudyData


def fit_model(
    data: StudyData, study: Study, recipe: Recipe, columns: Integers | None = None
) -> SignatureClassifier:
    """Fitted to all samples, on all features or only some, and ready for `omisig predict`."""
    model = SignatureClassifier.from_recipe(recipe, study.seed)
    matrix = data.matrix if columns is None else data.matrix.select(columns)
    model.learn(matrix, data.is_case)
    model.layout_, model.block_mask_ = data.layout, matrix.blocks
    features = data.features if columns is None else data.features[columns]
    model.feature_names_in_ = np.array([*features, *recipe.adjust], dtype=object)
    model.n_features_in_ = len(model.feature_names_in_)
    model.classes_ = np.array([" or ".join(study.control), " or ".join(study.case)], dtype=object)
    model.case_position_, model.design_ = 1, data.design_columns
    model.labels_ = {"group": data.group, "case": study.case, "control": study.control}
    if data.qc_reference is not None:
        model.qc_reference_ = data.qc_reference[features].to_numpy()
    return model
