"""`omisig predict`: score new samples with a saved model, and validate it if they have labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.cohort import QC, Cohort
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
from omisig.preprocessing.drift import FEWEST_FOR_A_CURVE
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

# A table with a smaller share of sound samples is refused as a whole.
_LEAST_SOUND = 0.25


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame
    summary: dict[str, Any]


def predict(model_path: Path, tables: Sequence[Path], scoring: Scoring) -> Prediction:
    model = load_model(model_path)
    if not hasattr(model, "feature_names_in_"):
        raise InputError(f"{model_path} was fitted without feature names. Fit it to a DataFrame.")
    case_position = _case_position(model, model_path, scoring)
    inputs, scoring = _read(model, tables, scoring)
    correction = model.pipeline_.find(ConfounderCorrection)
    levels = correction.design_.levels if correction else {}
    categorical = [name for name in levels if levels[name] is not None]
    known = covariate_frame(inputs.cohort.samples, levels, categorical)
    frame = pd.concat([inputs.cohort.values, known], axis=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PredictionWarning)
        found = model.assess(frame)
    is_measured, is_sound = ~np.isnan(found.distances), found.faults == ""
    if not is_measured.any():
        raise InputError("No sample has a value for any of the model's features.")
    if not is_sound.any() or is_sound.mean() < _LEAST_SOUND:
        commonest = pd.Series(found.faults[~is_sound]).mode()[0]
        raise InputError(
            f"{'Hardly any' if is_sound.any() else 'No'} sample can be called: {commonest}. Check "
            "that these values are complete, and in the training table's units."
        )
    scores, assumed = found.scores, model.threshold_
    probabilities = model.calibration_.probabilities(scores)
    if model.case_position_ is None and case_position == 0:
        scores, probabilities, assumed = -scores, 1 - probabilities, 1 - assumed
    prevalence = scoring.prevalence or assumed
    probabilities = at_prevalence(probabilities, assumed, prevalence)
    control, case = model.classes_[[1 - case_position, case_position]].tolist()
    reasons = np.where(is_sound & found.outlying, "values unlike those in training", found.faults)
    columns = {
        "probability": np.where(is_sound, probabilities, np.nan),
        "prediction": np.where(
            reasons == "", np.array([control, case], object)[1 * (scores > 0)], None
        ),
        "distance": found.distances,
        "outlying": found.outlying,
        "reason": reasons,
    }
    table = pd.DataFrame(columns, frame.index)
    doubts = [*inputs.log.warnings, *(str(one.message) for one in caught), *found.warnings]
    if len(uncalled := table["reason"][reasons != ""]):
        doubts.append(
            f"{len(uncalled)} of {len(table)} samples were left uncalled, most often for "
            f"{uncalled.mode()[0]}: {listing(uncalled.index)}. The column 'reason' has each one's."
        )
    notes = [*inputs.log.notes, *doubts]
    if skipped := len(inputs.log.exclusions):
        notes.append(f"{skipped} QC, blank or standard injections were not scored.")
    # Uncalled samples count too. They lie near the threshold, so leaving them out would flatter.
    labels = getattr(model, "labels_", {"group": "", "case": [case], "control": [control]})
    scores = np.where(is_measured, scores, np.nan)
    summary = {
        "scored": int(is_sound.sum()),
        "uncalled": uncalled.to_dict(),
        "prevalence": prevalence,
        "median_distance": float(np.nanmedian(found.distances)),
        "outlying": frame.index[found.outlying].tolist(),
        "validation": _validation(
            labels, inputs.cohort, known, scores, probabilities, scoring, notes
        ),
        "warnings": doubts,
        "notes": notes,
    }
    return Prediction(table.reset_index(), summary)


def _case_position(model: SignatureClassifier, path: Path, scoring: Scoring) -> int:
    if model.case_position_ is not None:
        return model.case_position_
    is_named = has_label(pd.Series(model.classes_).astype(str), scoring.case)
    if is_named.sum() != 1:
        raise InputError(
            f"{path} does not say which of {listing(model.classes_)} is the case. Name it with --case."
        )
    return int(is_named.argmax())


def _read(
    model: SignatureClassifier, tables: Sequence[Path], scoring: Scoring
) -> tuple[Inputs, Scoring]:
    """Also the settings, with the training study's design columns where the new samples have them."""
    features = [name for name in model.feature_names_in_ if name not in model.covariate_names]
    trained, design = getattr(model, "labels_", {}), getattr(model, "design_", {})
    group = scoring.group or trained.get("group")
    labels = [
        *(scoring.case or trained.get("case", ())),
        *(scoring.control or trained.get("control", ())),
    ]
    named = [*model.covariate_names, group, *scoring.design_columns.values(), *design.values()]
    expected = (
        [name for names in model.layout_.values() for name in names] if model.layout_ else features
    )
    cohorts = read_tables(tables, scoring, named, {group: labels} if group else {}, expected)
    if model.layout_:
        cohorts = _by_block(cohorts, model.layout_)
    elif len(cohorts) > 1:
        raise InputError("This model was fitted to one table, so give it one.")
    else:
        cohorts = {name: _spelled_as(one, features) for name, one in cohorts.items()}
    shared = {
        role: name
        for role, name in design.items()
        if name and all(positions_named(list(one.samples), [name]) for one in cohorts.values())
    }
    scoring = scoring.with_defaults(shared)
    if hasattr(model, "qc_reference_"):
        for cohort in cohorts.values():
            _require_order(design.get("order"), cohort, scoring)
    reference = pd.Series(getattr(model, "qc_reference_", np.nan), features)
    return combine(cohorts, scoring, True, model.layout_, reference), scoring


def _require_order(trained: str | None, cohort: Cohort, scoring: Scoring) -> None:
    has_curve = (cohort.roles == QC).sum() >= FEWEST_FOR_A_CURVE
    if trained and has_curve and not (scoring.order or cohort.design.order):
        raise InputError(
            f"The model was trained after correcting drift along {trained!r}, which these samples "
            "lack. Name their injection order with --order, or pass --order none."
        )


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
    trained: dict[str, Any],
    cohort: Cohort,
    adjusted: pd.DataFrame,
    scores: Floats,
    probabilities: Floats,
    scoring: Scoring,
    notes: list[str],
) -> dict[str, Any] | None:
    """Labels are those named, or else the training study's if the new samples have that column."""
    samples = cohort.samples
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
