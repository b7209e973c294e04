"""`omisig predict`: score new samples with a saved model, and validate it if they have labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.cohort import Cohort
from omisig.core.arrays import Floats
from omisig.core.blocks import Layout
from omisig.core.matrix import Matrix
from omisig.core.splits import count_subjects
from omisig.errors import InputError, listing
from omisig.evaluation.folds import Plan, plan_one_test
from omisig.evaluation.intervals import independent_interval, proportion_interval
from omisig.evaluation.metrics import mean_auc, performance
from omisig.evaluation.usefulness import at_prevalence, brier_score
from omisig.evaluation.verdict import judge
from omisig.model_file import load_model
from omisig.preprocessing import ConfounderCorrection
from omisig.readers.columns import positions_named
from omisig.recipes import SignatureClassifier
from omisig.recipes.classifier import PredictionWarning
from omisig.settings import Scoring
from omisig.spelling import respelled
from omisig.study.columns import covariate_frame, sample_column
from omisig.study.design import find_design
from omisig.study.inputs import Inputs, combine, read_tables
from omisig.study.log import Log
from omisig.study.results import figures, without_nan
from omisig.study.rules import has_label


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame
    summary: dict[str, Any]


def predict(model_path: Path, tables: Sequence[Path], scoring: Scoring) -> Prediction:
    model = load_model(model_path)
    if not hasattr(model, "feature_names_in_"):
        raise InputError(f"{model_path} was fitted without feature names. Fit it to a DataFrame.")
    inputs = _read(model, tables, scoring)
    samples = inputs.cohort.samples
    correction = model.pipeline_.find(ConfounderCorrection)
    levels = correction.design_.levels if correction else {}
    known = covariate_frame(samples, levels, [name for name in levels if levels[name] is not None])
    frame = pd.concat([inputs.cohort.values, known], axis=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PredictionWarning)
        scores, distances = model.scores_and_distances(frame)
    notes = [*inputs.log.notes, *inputs.log.warnings, *(str(one.message) for one in caught)]
    if skipped := len(inputs.log.exclusions):
        notes.append(f"{skipped} QC, blank or standard injections were not scored.")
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
            model,
            inputs.cohort,
            known,
            np.where(scored, scores, np.nan),
            probabilities,
            scoring,
            notes,
        ),
        "notes": notes,
    }
    return Prediction(table.reset_index(), summary)


def _read(model: SignatureClassifier, tables: Sequence[Path], scoring: Scoring) -> Inputs:
    features = [name for name in model.feature_names_in_ if name not in model.covariate_names]
    group = scoring.group or getattr(model, "labels_", {}).get("group")
    named = [*model.covariate_names, group, *scoring.design_columns.values()]
    expected = (
        [name for names in model.layout_.values() for name in names] if model.layout_ else features
    )
    cohorts = read_tables(tables, scoring, named, expected)
    if model.layout_:
        cohorts = _by_block(cohorts, model.layout_)
    elif len(cohorts) > 1:
        raise InputError("This model was fitted to one table, so give it one.")
    else:
        cohorts = {name: _spelled_as(one, features) for name, one in cohorts.items()}
    reference = pd.Series(getattr(model, "qc_reference_", np.nan), features)
    return combine(cohorts, scoring, True, model.layout_, reference)


def _spelled_as(cohort: Cohort, features: list[str]) -> Cohort:
    names = pd.Index(respelled(cohort.values.columns.tolist(), features))
    values, annotations = cohort.values.set_axis(names, axis=1), cohort.annotations.set_axis(names)
    return replace(cohort, values=values, annotations=annotations)


def _by_block(cohorts: dict[str, Cohort], layout: Layout) -> dict[str, Cohort]:
    """A table is the block whose features it has. If blocks share those, the file's name decides."""
    matched: dict[str, Cohort] = {}
    for name, cohort in cohorts.items():
        spelled = {block: _spelled_as(cohort, names) for block, names in layout.items()}
        shares = {
            block: spelled[block].values.columns.isin(layout[block]).sum() for block in layout
        }
        likely = [block for block in layout if shares[block] >= 0.8 * max(1, *shares.values())]
        file = cohort.sources[0].name.casefold()
        named = [block for block in likely if block == name or block.casefold() in file]
        chosen = likely if len(likely) == 1 else named
        if len(chosen) != 1 or chosen[0] in matched:
            raise InputError(
                f"Cannot tell which of the model's blocks, {listing(layout)}, {cohort.sources[0].name} "
                "is. Give one table for each, with its features, and put the block's name in the file's."
            )
        matched[chosen[0]] = spelled[chosen[0]]
    return matched


def _validation(
    model: SignatureClassifier,
    cohort: Cohort,
    adjusted: pd.DataFrame,
    scores: Floats,
    probabilities: Floats,
    scoring: Scoring,
    notes: list[str],
) -> dict[str, Any] | None:
    """Labels are those named, or else the training study's if the new samples have that column."""
    samples = cohort.samples
    trained = getattr(
        model, "labels_", {"group": "", "case": model.classes_[1:], "control": model.classes_[:1]}
    )
    if not scoring.group and not positions_named(list(samples.columns), [trained["group"]]):
        return None
    groups = sample_column(samples, scoring.group or trained["group"])
    case, control = (
        list(map(str, getattr(scoring, side) or trained[side])) for side in ("case", "control")
    )
    is_case, is_control = (has_label(groups, side) & ~np.isnan(scores) for side in (case, control))
    if not (is_case.any() and is_control.any()):
        lacking = (
            f"Validation needs both {listing(case)} and {listing(control)} in {groups.name!r}."
        )
        if scoring.group:
            raise InputError(f"{lacking} Name its labels with --case and --control.")
        notes.append(lacking)
        return None
    rows, log = is_case | is_control, Log()
    labelled = scoring.model_copy(update={"group": groups.name})
    design = find_design(samples[rows], is_case[rows], labelled, cohort.design, adjusted[rows], log)
    notes += log.notes
    plan = plan_one_test(design.applied_to(Matrix(np.empty((rows.sum(), 0)))), is_case[rows])
    return without_nan(_figures(plan, scores[None, rows], probabilities[None, rows]))


def _figures(plan: Plan, scores: Floats, probabilities: Floats) -> dict[str, Any]:
    found, sizes = figures(performance(plan, scores)), plan.sizes
    interval = independent_interval(found["auc"], sizes)
    people = plan.subjects if plan.people is None else plan.people
    cases, controls = count_subjects(plan.is_case, people)
    behind = {
        "accuracy": sizes.cases + sizes.controls,
        "sensitivity": sizes.cases,
        "specificity": sizes.controls,
    }
    brier = brier_score(plan.is_case, probabilities, plan.weights)
    return {
        "cases": cases,
        "controls": controls,
        **found,
        "auc_interval": interval,
        "verdict": judge(interval, None),
        "balanced_for": plan.confounders.names,
        "unbalanced_auc": mean_auc(plan.unbalanced, scores),
        **{f"{name}_interval": proportion_interval(found[name], n) for name, n in behind.items()},
        "brier_score": brier if plan.comparable else None,
    }
