"""`omisig predict`: score new samples with a saved model, and validate it if they have labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.cohort import Cohort
from omisig.core.arrays import Floats
from omisig.dataset.columns import covariate_frame, sample_column
from omisig.dataset.design import find_structure
from omisig.dataset.new_samples import groups_of, read_new_samples
from omisig.dataset.rules import has_label
from omisig.errors import InputError, listing
from omisig.evaluation.calls import performance
from omisig.evaluation.folds import plan_one_test
from omisig.evaluation.metrics import measure
from omisig.evaluation.usefulness import at_prevalence, brier_score
from omisig.evaluation.verdict import judge
from omisig.findings import Finding, note, warning, words
from omisig.operations.covariates import SubtractCovariates
from omisig.outcomes import TwoGroups
from omisig.outcomes.auc_intervals import proportion_interval
from omisig.readers.cells.columns import positions_named
from omisig.recipes import SignatureClassifier
from omisig.recipes.classifier import Origin
from omisig.recipes.doubts import Assessment
from omisig.results import Prediction
from omisig.results.figures import Validation
from omisig.settings import Columns, Groups, Scoring

# A table with a smaller share of sound samples is refused as a whole.
_LEAST_SOUND = 0.25


def predict(model: SignatureClassifier, tables: Sequence[Path], scoring: Scoring) -> Prediction:
    if not hasattr(model, "feature_names_in_"):
        raise InputError("The model was fitted without feature names. Fit it to a DataFrame.")
    position = _case_position(model, scoring.groups)
    control, case = model.classes_[[1 - position, position]].tolist()
    origin = model.origin_ or Origin("", (str(case),), (str(control),), {}, None)
    inputs, columns = read_new_samples(model, origin, tables, scoring)
    correction = model.predictor_.find(SubtractCovariates)
    levels = correction.terms.levels if correction else {}
    categorical = [name for name in levels if levels[name] is not None]
    adjusted = covariate_frame(inputs.cohort.samples, levels, categorical)
    found = model.assess(pd.concat([inputs.cohort.values, adjusted], axis=1))
    reasons = _reasons(found)

    scores, assumed = found.scores, model.threshold_
    probabilities = model.predictor_.calibration(scores)
    if model.case_position_ is None and position == 0:
        scores, probabilities, assumed = -scores, 1 - probabilities, 1 - assumed
    prevalence = scoring.use.prevalence or assumed
    probabilities = at_prevalence(probabilities, assumed, prevalence)
    is_faulty = np.isin(np.arange(len(scores)), list(found.faults))
    calls = np.array([control, case], object)[1 * (scores > 0)]
    answers = {
        "probability": np.where(is_faulty, np.nan, probabilities),
        "prediction": np.where(reasons == "", calls, None),
        "distance": found.distances,
        "outlying": found.outlying,
        "reason": reasons,
    }
    table = pd.DataFrame(answers, inputs.cohort.samples.index)
    findings = [*inputs.findings, *found.findings]
    if len(uncalled := table["reason"][reasons != ""]):
        facts = {"count": len(uncalled), "total": len(table), "samples": uncalled.index}
        findings.append(warning("uncalled", reason=uncalled.mode()[0], **facts))
    if skipped := sum(len(one.facts["names"]) for one in findings if one.code == "injection"):
        findings.append(note("injections unscored", count=skipped))
    # Uncalled samples count too. They lie near the threshold, so leaving them out would flatter.
    scored = np.where(np.isnan(found.distances), np.nan, scores), probabilities
    validation, of_validation = _validate(
        inputs.cohort, origin, scoring.groups, columns, adjusted, *scored
    )
    return Prediction(table.reset_index(), prevalence, validation, (*findings, *of_validation))


def _case_position(model: SignatureClassifier, groups: Groups) -> int:
    if model.case_position_ is not None:
        return model.case_position_
    is_named = has_label(pd.Series(model.classes_).astype(str), groups.case)
    if is_named.sum() != 1:
        raise InputError(
            f"The model does not say which of {listing(model.classes_)} is the case. Name it with --case."
        )
    return int(is_named.argmax())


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


def _validate(
    cohort: Cohort,
    origin: Origin,
    asked: Groups,
    columns: Columns,
    adjusted: pd.DataFrame,
    scores: Floats,
    probabilities: Floats,
) -> tuple[Validation | None, list[Finding]]:
    """Labels are those named, or else the training study's if the new samples have that column."""
    samples, groups = cohort.samples, groups_of(origin, asked)
    if not asked.group and not positions_named(list(samples.columns), [origin.group]):
        return None, []
    labels = sample_column(samples, groups.group or "")
    is_case, is_control = (
        has_label(labels, side) & ~np.isnan(scores) for side in (groups.case, groups.control)
    )
    if not (is_case.any() and is_control.any()):
        lacking = note(
            "no validation", "group", case=groups.case, control=groups.control, column=labels.name
        )
        if asked.group:
            raise InputError(f"{words(lacking)} Name its labels with --case and --control.")
        return None, [lacking]
    rows = is_case | is_control
    structure = find_structure(
        samples[rows], str(labels.name), is_case[rows], columns, cohort.design, adjusted[rows]
    )
    return _figures(
        structure.groups, scores[None, rows], probabilities[None, rows]
    ), structure.findings


def _figures(groups: TwoGroups, scores: Floats, probabilities: Floats) -> Validation:
    plan = plan_one_test(groups)
    found, (cases, controls) = performance(plan, scores, cross_validated=False), plan.sizes.groups
    return Validation(
        **vars(found),
        cases=groups.people_counts[0],
        controls=groups.people_counts[1],
        verdict=judge(TwoGroups, found.auc_interval, None),
        balanced_for=groups.confounders.names,
        unbalanced_auc=measure(plan.unbalanced, scores),
        accuracy_interval=proportion_interval(found.accuracy, cases + controls),
        sensitivity_interval=proportion_interval(found.sensitivity, cases),
        specificity_interval=proportion_interval(found.specificity, controls),
        brier_score=brier_score(groups.is_case, probabilities, plan.weights)
        if plan.comparable
        else None,
    )
