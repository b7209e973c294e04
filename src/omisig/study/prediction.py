"""`omisig predict`: score new samples with a saved model, and validate it if they have labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.cohort import SAMPLE
from omisig.core.arrays import Floats, Mask
from omisig.core.auc import roc_auc
from omisig.core.splits import count_subjects, subject_weights
from omisig.errors import InputError, listing
from omisig.evaluation.intervals import independent_interval, proportion_interval
from omisig.evaluation.metrics import rates
from omisig.evaluation.usefulness import at_prevalence, brier_score
from omisig.model_file import load_model
from omisig.preprocessing import ConfounderCorrection
from omisig.readers.columns import positions_named
from omisig.recipes import SignatureClassifier
from omisig.recipes.classifier import PredictionWarning
from omisig.settings import Scoring
from omisig.study.data import (
    covariate_frame,
    load,
    sample_column,
    subject_numbers_of,
    switched_off,
    with_declared_design,
)
from omisig.study.injections import assess_injections
from omisig.study.log import Log
from omisig.study.rules import has_label


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame
    summary: dict[str, Any]


def predict(model_path: Path, tables: Sequence[Path], scoring: Scoring) -> Prediction:
    model = load_model(model_path)
    if not hasattr(model, "feature_names_in_"):
        raise InputError(f"{model_path} was fitted without feature names. Fit it to a DataFrame.")
    trained = getattr(model, "labels_", {})
    covariates = model.covariate_names
    features = [name for name in model.feature_names_in_ if name not in covariates]
    named = [
        *covariates,
        scoring.group or trained.get("group"),
        scoring.subject,
        scoring.batch,
        scoring.order,
    ]
    cohort = load(tables, scoring, named, features)
    scoring, log = switched_off(with_declared_design(scoring, cohort)), Log()
    samples, values = cohort.samples[cohort.roles == SAMPLE], cohort.values
    if hasattr(model, "qc_reference_"):
        injections = assess_injections(
            cohort, scoring, True, log, pd.Series(model.qc_reference_, features)
        )
        values = injections.values
        if injections.reference is None:
            log.warnings.append(
                "The training samples were corrected from pooled QC injections, and this table has "
                "none. Its drift and batch level stay in the predictions."
            )
    correction = model.pipeline_.find(ConfounderCorrection)
    levels = correction.design_.levels if correction else {}
    known = covariate_frame(
        samples, covariates, [name for name in levels if levels[name] is not None]
    )
    frame = pd.concat([values.loc[samples.index], known], axis=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PredictionWarning)
        scores, distances = model.scores_and_distances(frame)
    notes = [
        *cohort.notes,
        *log.notes,
        *log.warnings,
        *(str(warning.message) for warning in caught),
    ]
    if len(samples) < len(cohort.samples):
        notes.append(
            f"{len(cohort.samples) - len(samples)} QC, blank or standard injections were not scored."
        )
    scored, prevalence = ~np.isnan(distances), scoring.prevalence or model.threshold_
    if not scored.any():
        raise InputError("No sample has a value for any of the model's features.")
    if not scored.all():
        notes.append(
            f"Not scored, for lack of any measured value: {listing(frame.index[~scored])}."
        )
    probabilities = at_prevalence(model.probabilities(scores), model.threshold_, prevalence)
    columns = {
        "probability": probabilities,
        "prediction": model.classes_[1 * (scores > 0)],
        "distance": distances,
    }
    table = pd.DataFrame(columns, frame.index)[scored].reindex(frame.index)
    table["outlying"] = distances > model.distance_limit_
    summary = {
        "scored": int(scored.sum()),
        "prevalence": prevalence,
        "median_distance": float(np.nanmedian(distances)),
        "outlying": frame.index[table["outlying"]].tolist(),
        "validation": _validation(
            model, samples[scored], scores[scored], probabilities[scored], scoring, notes
        ),
        "notes": notes,
    }
    return Prediction(table.reset_index(), summary)


def _validation(
    model: SignatureClassifier,
    samples: pd.DataFrame,
    scores: Floats,
    probabilities: Floats,
    scoring: Scoring,
    notes: list[str],
) -> dict[str, Any] | None:
    """Labels are those named, or else the training study's if the new samples have that column."""
    trained = getattr(
        model, "labels_", {"group": "", "case": model.classes_[1:], "control": model.classes_[:1]}
    )
    if not scoring.group and not positions_named(list(samples.columns), [trained["group"]]):
        return None
    groups = sample_column(samples, scoring.group or trained["group"])
    case, control = (
        list(map(str, getattr(scoring, side) or trained[side])) for side in ("case", "control")
    )
    is_case, is_control = has_label(groups, case), has_label(groups, control)
    if not (is_case.any() and is_control.any()):
        lacking = (
            f"Validation needs both {listing(case)} and {listing(control)} in {groups.name!r}."
        )
        if scoring.group:
            raise InputError(f"{lacking} Name its labels with --case and --control.")
        notes.append(lacking)
        return None
    rows = is_case | is_control
    subjects = subject_numbers_of(samples[rows], scoring.subject)
    return _figures(is_case[rows], scores[rows], probabilities[rows], subjects)


def _figures(is_case: Mask, scores: Floats, probabilities: Floats, subjects: Any) -> dict[str, Any]:
    weights, (cases, controls) = (
        subject_weights(is_case, subjects),
        count_subjects(is_case, subjects),
    )
    auc, found = roc_auc(is_case, scores, weights), rates(is_case, 1.0 * (scores > 0), weights)
    sizes = {"accuracy": cases + controls, "sensitivity": cases, "specificity": controls}
    return {
        "cases": cases,
        "controls": controls,
        "auc": auc,
        "auc_interval": independent_interval(auc, cases, controls),
        **found,
        **{
            f"{name}_interval": proportion_interval(found[name], size)
            for name, size in sizes.items()
        },
        "brier_score": brier_score(is_case, probabilities[None], weights),
    }
