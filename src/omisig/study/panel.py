"""The smallest panel that comes near the full model, as a model of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from omisig.core.arrays import Floats, Integers
from omisig.core.matrix import Matrix
from omisig.evaluation.bootstrap import correct_for_choice
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import performance
from omisig.learners import PanelModel
from omisig.preprocessing import (
    ConfounderCorrection,
    FeatureFilter,
    Normaliser,
    ScaleTransform,
    Standardiser,
)
from omisig.recipes import SignatureClassifier
from omisig.recipes.pipeline import apply_steps, build, learn_steps
from omisig.settings import Recipe, Study
from omisig.study.data import StudyData
from omisig.study.fitting import fit_model
from omisig.study.models import Models, other_model
from omisig.study.results import performance_table

NEAR = 0.02
_SUBSTITUTES, _SUBSTITUTE_CORRELATION = 3, 0.7
_TERM = {
    "raw": "log2({})",
    "counts": "log2({} + 1)",
    "signed": "log2(({0} + √({0}² + {1:.5g}²)) / 2)",
    "none": "{}",
}


@dataclass(frozen=True)
class Panel:
    model: SignatureClassifier
    summary: dict[str, Any]
    curve: pd.DataFrame
    analytes: pd.DataFrame


def smallest_near(aucs: Floats) -> Integers:
    """`aucs` holds the sizes, rising, and then the full model. With none near it, take the best."""
    panels = aucs[:-1]
    return np.argmax(panels >= np.minimum(aucs[-1] - NEAR, panels.max(axis=0)), axis=0)


def find_panel(data: StudyData, study: Study, plan: Plan, models: Models) -> Panel:
    recipe = other_model(study.part(Recipe), "panel", keep=1)
    check = build(recipe, study.seed).uncorrected_steps
    needs_ratios = learn_steps(check, data.matrix, data.is_case).diluted is not None
    # One analyte makes no ratio.
    sizes = list(models.panel_scores)[needs_ratios and len(models.panel_scores) > 1 :]
    scores = [models.panel_scores[size] for size in sizes]
    choice = correct_for_choice(plan, [*scores, models.headline.scores], smallest_near)
    curve = performance_table(performance(plan, one) for one in scores)
    curve.insert(0, "analytes", sizes)
    recipe = recipe.model_copy(update={"keep": sizes[choice.position]})
    among_all = fit_model(data, study, recipe)
    pipeline = among_all.pipeline_
    assert isinstance(pipeline.learner, PanelModel)
    kept, chosen = pipeline.require(FeatureFilter).kept_, pipeline.learner.chosen_
    # A few analytes cannot show the scale or the need for ratios, so those are handed on.
    settled = {
        "scale": tuple(pipeline.require(ScaleTransform).scales_),
        "normalise": tuple(pipeline.require(Normaliser).methods_),
    }
    model = fit_model(data, study, recipe.model_copy(update=settled), kept[chosen])
    # Only this calibration has seen how much of the panel's fit is owed to choosing it.
    model.calibration_ = among_all.calibration_

    weights, formula = _formula(
        model, data.features[kept[chosen]], data.matrix.select(kept[chosen])
    )
    standardised = apply_steps(pipeline.steps, data.matrix).standardised
    correlations = standardised[:, chosen].T @ standardised / len(standardised)
    correlations[:, chosen] = 0
    analytes = weights.rename("weight").rename_axis("feature").reset_index()
    analytes["substitutes"] = [_substitutes(row, data.features[kept]) for row in correlations]
    summary = {
        "analytes": list(weights.index),
        "auc": choice.corrected_auc,
        "auc_interval": choice.corrected_interval,
        "near_full_model": bool(choice.auc >= models.headline.auc - NEAR),
        "ratios": needs_ratios,
        "formula": formula,
    }
    return Panel(model, summary, curve, analytes)


def _formula(model: SignatureClassifier, names: pd.Index, data: Matrix) -> tuple[pd.Series, str]:
    """The log odds, in terms of the measured values and the covariates."""
    pipeline, learner = model.pipeline_, model.pipeline_.learner
    assert isinstance(learner, PanelModel)
    slope, standardiser = model.calibration_.slope, pipeline.require(Standardiser)
    weights = slope * learner.scorer_.weights / standardiser.sd_
    intercept = (
        logit(model.threshold_) + slope * learner.scorer_.intercept - weights @ standardiser.mean_
    )
    scale = pipeline.require(ScaleTransform)
    parts = zip(weights, scale.feature_scales(data), names, scale.floor_, strict=True)
    terms = [(weight, _TERM[kind].format(name, floor)) for weight, kind, name, floor in parts]
    if correction := pipeline.find(ConfounderCorrection):
        design = correction.design_
        per_unit = -(correction.slopes_ @ weights) / design.sd
        intercept -= per_unit @ design.mean
        terms += zip(per_unit, design.names, strict=True)
    formula = "".join(
        f" {'−' if weight < 0 else '+'} {abs(weight):.5g} × {term}" for weight, term in terms
    )
    return pd.Series(weights, names), f"log odds = {intercept:.5g}{formula}"


def _substitutes(correlations: Floats, names: pd.Index) -> str:
    closest = np.argsort(-np.abs(correlations), kind="stable")[:_SUBSTITUTES]
    closest = closest[np.abs(correlations[closest]) >= _SUBSTITUTE_CORRELATION]
    return "; ".join(f"{names[other]} (r = {correlations[other]:.2f})" for other in closest)
