"""`omisig predict`: score new samples with a saved model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from omisig.errors import InputError, listing
from omisig.model_file import load_model
from omisig.recipes.classifier import AbsentFeaturesWarning
from omisig.settings import Reading
from omisig.study.data import covariate_frame, load


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame
    messages: list[str]


def predict(model_path: Path, tables: Sequence[Path], reading: Reading) -> Prediction:
    model = load_model(model_path)
    if not hasattr(model, "feature_names_in_"):
        raise InputError(f"{model_path} was fitted without feature names. Fit it to a DataFrame.")
    covariates = model.covariate_names
    features = [name for name in model.feature_names_in_ if name not in covariates]
    cohort = load(tables, reading, covariates, features)
    frame = pd.concat([cohort.values, covariate_frame(cohort.samples, covariates)], axis=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AbsentFeaturesWarning)
        scores = model.decision_function(frame)
    messages = [*cohort.notes, *(str(warning.message) for warning in caught)]
    table = pd.DataFrame(
        {
            "sample_id": frame.index,
            "probability": model.probabilities(scores),
            "prediction": model.classes_[(scores > 0).astype(int)],
        }
    )
    empty = cohort.values.reindex(columns=model.features_used_).isna().all(axis=1).to_numpy()
    if empty.any():
        table = table.assign(
            probability=table["probability"].mask(empty), prediction=table["prediction"].mask(empty)
        )
        messages.append(
            f"Not scored, for lack of any measured value: {listing(frame.index[empty])}."
        )
    return Prediction(table, messages)
