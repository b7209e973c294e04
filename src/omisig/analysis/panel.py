"""The smallest panel that comes near the full model, as a model of its own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omisig.analysis.fitting import fit_model
from omisig.analysis.models import Models, panel_recipe
from omisig.analysis.overview import performance_table
from omisig.core.arrays import Floats, Integers
from omisig.dataset.selection import Dataset
from omisig.errors import InputError, listing
from omisig.evaluation.bootstrap import correct_for_choice
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Estimate, estimate
from omisig.learners import PanelModel
from omisig.learners.panel import PANEL_SIZES
from omisig.operations import apply_all
from omisig.operations.covariates import SubtractCovariates
from omisig.operations.scales import Log2, MarkDiluted, Select, Standardise
from omisig.operations.scorers import Joined, LinearScore
from omisig.outcomes import Classes, Survival, TwoGroups
from omisig.preprocessing import FeatureFilter, Normaliser
from omisig.recipes import SignatureClassifier, SignatureModel, Stage, build, definition
from omisig.recipes.predictor import Predictor, fit_predictor
from omisig.results.figures import PanelFigures
from omisig.settings import Recipe, Study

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
    model: SignatureModel
    figures: PanelFigures
    curve: pd.DataFrame
    analytes: pd.DataFrame
    recipe: Recipe


def smallest_near(figures: Floats) -> Integers:
    """`figures` holds the sizes, rising, and then the full model. With none near it, take the best."""
    panels = figures[:-1]
    return np.argmax(panels >= np.minimum(figures[-1] - NEAR, panels.max(axis=0)), axis=0)


def panel_sizes(data: Dataset, study: Study) -> list[int]:
    """Those to try. Named analytes are checked now, before any long work."""
    eligible, recipe = data.matrix.eligible, study.recipe
    if eligible is not None:
        steps = build(recipe, 0).up_to(FeatureFilter)
        kept = Stage(data.matrix, data.outcome).after(*steps).operations[-1]
        assert isinstance(kept, Select)
        dropped = data.features[eligible].difference(data.features[kept.columns])
        if len(dropped) == eligible.sum() or (study.extras.panel and len(dropped)):
            raise InputError(
                f"The panel cannot use {listing(dropped)}: too many gaps, constant or noisy."
            )
    most = len(data.features) if eligible is None else int(eligible.sum())
    if study.extras.panel:
        return [most]
    is_the_model = definition(recipe.model).stands_alone and isinstance(recipe.keep, int)
    return sorted(
        {min(size, most) for size in ([int(recipe.keep or 0)] if is_the_model else PANEL_SIZES)}
    )


def find_panel(data: Dataset, study: Study, plan: Plan, models: Models) -> Panel:
    recipe, seed = panel_recipe(study.recipe, 1), study.validation.seed
    checked = Stage(data.matrix, data.outcome).after(*build(recipe, seed).up_to(Normaliser))
    # One analyte makes no ratio.
    sizes = list(models.panel_scores)
    sizes = sizes[1:] if checked.train.diluted is not None and len(sizes) > 1 else sizes
    scores = [models.panel_scores[size] for size in sizes]
    choice = correct_for_choice(plan, [*scores, models.headline.scores], smallest_near)
    curve = performance_table(plan, scores).filter(like="figure")
    curve.insert(0, "analytes", sizes)
    recipe = panel_recipe(study.recipe, sizes[choice.position])
    pipeline = build(recipe, seed)
    among_all = fit_predictor(pipeline, data.matrix, data.outcome)
    assert isinstance(pipeline.learner, PanelModel)
    kept, chosen = among_all.first(Select).columns, pipeline.learner.chosen_
    # A few analytes cannot show the scale or the need for ratios, so those are handed on.
    settled = {
        "max_missing": 1.0,  # They have passed the filter, among all features.
        "scale": among_all.first(Log2).scales,
        "normalise": tuple(
            "ratio" if one else "none" for one in among_all.first(MarkDiluted).blocks
        ),
    }
    model = fit_model(data, study, recipe.model_copy(update=settled), kept[chosen])
    # Only this calibration has seen how much of the panel's fit is owed to choosing it.
    model.predictor_ = replace(model.predictor_, calibration=among_all.calibration)

    names, blocks = data.features[kept[chosen]], data.matrix.block_numbers[kept[chosen]]
    weights, formula = _formulas(model.predictor_, names, blocks, _left_sides(data))
    standardised = apply_all(among_all.operations, data.matrix).standardised
    correlations = standardised[:, chosen].T @ standardised / len(standardised)
    correlations[:, chosen] = 0
    analytes = weights.rename_axis("feature").reset_index()
    analytes["substitutes"] = [_substitutes(row, data.features[kept]) for row in correlations]
    is_chosen = len(sizes) > 1
    found = (
        Estimate(choice.corrected, choice.corrected_interval)
        if is_chosen
        else estimate(plan, scores[0])
    )
    figures = PanelFigures(
        analytes=list(weights.index),
        figure=found.value,
        figure_interval=found.interval,
        chosen="by the user"
        if study.extras.panel
        else "for size"
        if is_chosen
        else "at a set size",
        threshold=model.threshold_
        if isinstance(model, SignatureClassifier) and study.groups.case
        else None,
        near_full_model=bool(choice.own >= models.headline.estimate - NEAR),
        ratios=checked.train.diluted is not None and len(chosen) > 1,
        formula=formula,
    )
    return Panel(model, figures, curve, analytes, recipe)


def _left_sides(data: Dataset) -> dict[str, str]:
    """For each formula, the column of its weights and what it gives."""
    if isinstance(data.outcome, Classes):
        return {f"weight for {name}": f"score for {name}" for name in data.outcome.names}
    words = {TwoGroups.kind: "log odds", Survival.kind: "log relative hazard"}
    return {"weight": words.get(data.outcome.kind, data.asked[0])}


def _formulas(
    predictor: Predictor, names: pd.Index, blocks: Integers, left_sides: dict[str, str]
) -> tuple[pd.DataFrame, str]:
    scorer, (slope, offsets) = predictor.scorer, predictor.calibration.line
    joined = scorer if isinstance(scorer, Joined) else Joined((scorer,), 1.0, 0.0)
    weights, lines = {}, []
    for (column, left), one, offset in zip(
        left_sides.items(), joined.scorers, offsets, strict=True
    ):
        assert isinstance(one, LinearScore)
        intercept = offset + slope * (joined.shift + joined.scale * one.intercept)
        line = LinearScore(slope * joined.scale * one.weights, intercept)
        weights[column], right = _formula(predictor, line, names, blocks)
        lines.append(f"{left} = {right}")
    return pd.DataFrame(weights, names), "\n".join(lines)


def _formula(
    predictor: Predictor, line: LinearScore, names: pd.Index, blocks: Integers
) -> tuple[Floats, str]:
    """A line in standardised values, in terms of the measured ones and the covariates."""
    logs, standardise = predictor.first(Log2), predictor.first(Standardise)
    weights = line.weights / standardise.sd
    intercept = line.intercept - weights @ standardise.mean
    parts = zip(weights, np.array(logs.scales)[blocks], names, logs.floors, strict=True)
    terms = [(weight, _TERM[kind].format(name, floor)) for weight, kind, name, floor in parts]
    corrections = ""
    if correction := predictor.find(SubtractCovariates):
        per_unit = -(correction.slopes @ weights) / correction.terms.sd
        intercept -= per_unit @ correction.terms.mean
        own = _as_sum(zip(per_unit, correction.terms.names, strict=True))
        corrections = f" + ({own.removeprefix(' +').strip()})"
    return weights, f"{intercept:.5g}{_as_sum(terms)}{corrections}"


def _as_sum(terms: Iterable[tuple[float, str]]) -> str:
    return "".join(
        f" {'−' if weight < 0 else '+'} {abs(weight):.5g} × {term}" for weight, term in terms
    )


def _substitutes(correlations: Floats, names: pd.Index) -> str:
    closest = np.argsort(-np.abs(correlations), kind="stable")[:_SUBSTITUTES]
    closest = closest[np.abs(correlations[closest]) >= _SUBSTITUTE_CORRELATION]
    return "; ".join(f"{names[other]} (r = {correlations[other]:.2f})" for other in closest)
