"""`omisig predict`: score new samples with a saved model, and validate it if their outcomes are known."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.analysis import overview
from omisig.analysis.details import DETAILS, Details
from omisig.dataset.columns import covariate_frame
from omisig.dataset.design import find_structure
from omisig.dataset.new_samples import groups_of, read_new_samples
from omisig.dataset.question import Question, read_question, sides
from omisig.dataset.rules import has_label
from omisig.errors import InputError, listing
from omisig.evaluation.folds import plan_one_test
from omisig.evaluation.metrics import estimate, measure
from omisig.evaluation.usefulness import at_prevalence
from omisig.findings import Finding, note, warning, words
from omisig.operations.answers import Calibration, Risk
from omisig.operations.covariates import SubtractCovariates
from omisig.outcomes import Classes, Continuous, Survival, TwoGroups
from omisig.readers.cells.columns import positions_named
from omisig.recipes import SignatureClassifier, SignatureModel
from omisig.recipes.doubts import Assessment
from omisig.recipes.whole import Origin
from omisig.results import ModelResults, Prediction
from omisig.results.figures import Provenance
from omisig.results.tables import RunTables
from omisig.settings import Analysis, Groups, Scoring
from omisig.spelling import label_key

# A table with a smaller share of sound samples is refused as a whole.
_LEAST_SOUND = 0.25
_SHOWN_SHIFTS = 15
_OPTIONS = {
    TwoGroups.kind: "Name its column and labels with --group, --case and --control.",
    Classes.kind: "Name its column with --group.",
    Continuous.kind: "Name its column with --outcome.",
    Survival.kind: "Name its columns with --time and --event.",
}


def predict(model: SignatureModel, tables: Sequence[Path], scoring: Scoring) -> Prediction:
    if not hasattr(model, "feature_names_in_"):
        raise InputError("The model was fitted without feature names. Fit it to a DataFrame.")
    labels, is_flipped = _labels(model, scoring.groups)
    origin = model.origin_ or Origin(_question_of(labels), {}, None)
    groups = _checked(model, groups_of(origin, scoring.groups), scoring)
    inputs, columns = read_new_samples(model, origin, tables, scoring)
    correction = model.predictor_.find(SubtractCovariates)
    levels = correction.terms.levels if correction else {}
    categorical = [name for name in levels if levels[name] is not None]
    adjusted = covariate_frame(inputs.cohort.samples, levels, categorical)
    found = model.assess(pd.concat([inputs.cohort.values, adjusted], axis=1))
    reasons = _reasons(found)

    scores, calibration = found.scores, model.predictor_.calibration
    if isinstance(calibration, Risk) and groups.horizon:
        calibration = replace(calibration, horizon=groups.horizon)
    answers, prevalence = calibration(scores), None
    # With two groups, a score is from here on its distance above the cut-off.
    scores = scores - (calibration.cut if isinstance(calibration, Calibration) else 0)
    if isinstance(calibration, Calibration):
        assumed = calibration.prevalence
        if is_flipped:
            scores, answers, assumed = -scores, 1 - answers, 1 - assumed
        prevalence = scoring.use.prevalence or assumed
        answers = at_prevalence(answers, assumed, prevalence)
    table = _table(DETAILS[model.kind_].columns(scores, answers, labels), found, reasons)
    table.index, is_known = inputs.cohort.samples.index, found.were_trained_on()
    table["main_reasons"] = np.where(reasons == "", found.main_reasons(), "")
    table["in_training"] = is_known
    findings = [*inputs.findings, *found.findings]
    if is_known.any():
        findings.append(
            warning(
                "trained on", count=is_known.sum(), total=len(table), samples=table.index[is_known]
            )
        )
    if len(uncalled := table["reason"][reasons != ""]):
        facts = {"count": len(uncalled), "total": len(table), "samples": uncalled.index}
        findings.append(warning("uncalled", reason=uncalled.mode()[0], **facts))
    if skipped := sum(len(one.facts["names"]) for one in findings if one.code == "injection"):
        findings.append(note("injections unscored", count=skipped))
    # Uncalled samples count too. They lie near the threshold, so leaving them out would flatter.
    horizon = calibration.horizon if isinstance(calibration, Risk) else None
    groups, validation = groups.model_copy(update={"horizon": horizon}), None
    new = inputs.cohort.samples[~np.isnan(found.distances) & ~is_known]
    question, lacking = _known_outcomes(new, groups, scoring) if len(new) else (None, [])
    if question:
        rows, design = table.index.get_indexer(question.ids), inputs.cohort.design
        samples = inputs.cohort.samples.iloc[rows]
        structure = find_structure(
            samples, question.columns, question.outcome, columns, design, adjusted.iloc[rows]
        )
        findings += structure.findings
        details = DETAILS[model.kind_](
            plan_one_test(structure.outcome), scores[None, rows], answers[None, rows], False
        )
        settings = Analysis.parse(groups.model_dump(exclude_defaults=True))
        provenance = overview.provenance(inputs.cohort.sources, structure.columns, scoring)
        validation = _validation(details, found.shifts(), settings, provenance, findings)
    scored = len(table) - len(found.faults)
    return Prediction(
        table.reset_index(), scored, prevalence, horizon, validation, (*findings, *lacking)
    )


def _labels(model: SignatureModel, groups: Groups) -> tuple[np.ndarray, bool]:
    """The classes, with the case after the control; and whether the model's scores run against that."""
    if not isinstance(model, SignatureClassifier):
        return np.empty(0, object), False
    classes, position = np.array(model.classes_.tolist(), object), model.case_position_
    if len(classes) > 2:
        return classes, False
    if position is None:
        is_named = has_label(pd.Series(classes).astype(str), groups.case)
        if is_named.sum() != 1:
            raise InputError(
                f"The model does not say which of {listing(classes)} is the case. Name it with --case."
            )
        position = int(is_named.argmax())
    return classes[[1 - position, position]], model.case_position_ is None and position == 0


def _question_of(labels: np.ndarray) -> dict[str, tuple[str, ...]]:
    """For a model that was fitted in Python."""
    names = tuple(map(str, labels))
    return {"control": names[:1], "case": names[1:]} if len(names) == 2 else {"classes": names}


def _checked(model: SignatureModel, groups: Groups, scoring: Scoring) -> Groups:
    asked, calibration = scoring.groups, model.predictor_.calibration
    if asked.model_dump(exclude_defaults=True) and groups.kind != model.kind_:
        raise InputError(f"The model's outcome is {model.kind_}. {_OPTIONS[model.kind_]}")
    if asked.classes and set(map(label_key, asked.classes)) != {
        label_key(str(one)) for one in model.classes_
    }:
        raise InputError(
            f"The model's classes are {listing(model.classes_, 12)}. Use those labels."
        )
    if scoring.use.prevalence and not isinstance(calibration, Calibration):
        raise InputError("--prevalence is the share of cases, and this model has no cases.")
    if asked.horizon and isinstance(calibration, Risk) and asked.horizon > calibration.longest:
        raise InputError(
            f"The model knows risks up to {calibration.longest:g}. Give a shorter --horizon."
        )
    if model.kind_ == Classes.kind:
        return groups.model_copy(update={"classes": tuple(map(str, model.classes_))})
    return groups


def _table(columns: dict[str, np.ndarray], found: Assessment, reasons: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    is_faulty = table.index.isin(list(found.faults))
    for name in columns:
        table[name] = table[name].mask(
            reasons != "" if name.startswith("prediction") else is_faulty
        )
    return table.assign(distance=found.distances, outlying=found.outlying, reason=reasons)


def _reasons(found: Assessment) -> np.ndarray:
    """Why each sample gets no call, or "". A table in which hardly any is sound is refused."""
    if np.isnan(found.distances).all():
        raise InputError("No sample has a value for any of the model's features.")
    faults = [words(one) for one in found.faults.values()]
    if len(faults) > (1 - _LEAST_SOUND) * len(found.scores):
        raise InputError(
            f"{'No' if len(faults) == len(found.scores) else 'Hardly any'} sample can be called: "
            f"{pd.Series(faults).mode()[0]}. Check that these values are complete, and in the training "
            "table's units."
        )
    reasons = np.where(found.outlying, words(warning("far sample")), "").astype(object)
    reasons[list(found.faults)] = faults
    return reasons


def _known_outcomes(
    samples: pd.DataFrame, groups: Groups, scoring: Scoring
) -> tuple[Question | None, list[Finding]]:
    """From the columns that are named, or else the training study's if the new samples have those."""
    is_asked, columns = bool(scoring.groups.columns), groups.columns
    if not is_asked and not (
        columns and all(positions_named(list(samples), [one]) for one in columns)
    ):
        return None, []
    try:
        question = read_question(samples, groups)
        if question.outcome.most_folds:
            return question, []
        labels = [*groups.case, *groups.control, *groups.classes]
        lacking = note(
            "no validation" if labels else "too few outcomes", labels=labels, columns=columns
        )
    except InputError as error:  # A column that no one asked for must not cost the predictions.
        lacking = note("as said", text=f"No validation. {error}")
    if is_asked:
        raise InputError(f"{words(lacking)} {_OPTIONS[groups.kind]}")
    return None, [lacking]


def _validation(
    details: Details,
    shifts: pd.Series,
    settings: Analysis,
    provenance: Provenance,
    findings: list[Finding],
) -> ModelResults:
    plan, scores = details.plan, details.scores
    tables = details.tables() if plan.comparable else {}
    tables.pop("precision_recall", None)
    largest = shifts.dropna().sort_values(key=abs, ascending=False).head(_SHOWN_SHIFTS)
    tables["shifts"] = largest.rename("shift").rename_axis("feature").reset_index()
    found = estimate(plan, scores, cross_validated=False)
    return ModelResults(
        headline=overview.headline(plan, found, measure(plan.unbalanced, scores), None),
        counts=overview.counts(plan, sides(plan.outcome, settings.groups), len(shifts)),
        provenance=provenance,
        findings=overview.worded_for(plan.outcome, findings),
        settings=settings,
        frames=RunTables(**tables),
        details=details.figures(),
    )
