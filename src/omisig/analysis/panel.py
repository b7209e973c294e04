"""The smallest panel that comes near the full model, as a model of its own."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omisig.analysis.fitting import fit_model
from omisig.analysis.models import Models
from omisig.analysis.overview import performance_table
from omisig.core.arrays import Floats, Integers
from omisig.dataset.selection import Dataset
from omisig.evaluation.bootstrap import correct_for_choice
from omisig.evaluation.folds import Plan
from omisig.learners import PanelModel
from omisig.operations import apply_all
from omisig.operations.covariates import SubtractCovariates
from omisig.operations.scales import Log2, MarkDiluted, Select, Standardise
from omisig.operations.scorers import Joined, LinearScore
from omisig.outcomes import Classes, Survival, TwoGroups
from omisig.preprocessing import Normaliser
from omisig.recipes import SignatureModel, Stage, build
from omisig.recipes.predictor import Predictor, fit_predictor
from omisig.results.figures import PanelFigures
from omisig.settings import Study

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


def smallest_near(figures: Floats) -> Integers:
    """`figures` holds the sizes, rising, and then the full model. With none near it, take the best."""
    panels = figures[:-1]
    return np.argmax(panels >= np.minimum(figures[-1] - NEAR, panels.max(axis=0)), axis=0)


def find_panel(data: Dataset, study: Study, plan: Plan, models: Models) -> Panel:
    recipe, seed = study.recipe.for_model("panel", keep=1), study.validation.seed
    checked = Stage(data.matrix, data.outcome).after(*build(recipe, seed).up_to(Normaliser))
    needs_ratios = checked.train.diluted is not None
    # One analyte makes no ratio.
    sizes = list(models.panel_scores)[needs_ratios and len(models.panel_scores) > 1 :]
    scores = [models.panel_scores[size] for size in sizes]
    choice = correct_for_choice(plan, [*scores, models.headline.scores], smallest_near)
    curve = performance_table(plan, scores)
    curve.insert(0, "analytes", sizes)
    recipe = recipe.model_copy(update={"keep": sizes[choice.position]})
    pipeline = build(recipe, seed)
    among_all = fit_predictor(pipeline, data.matrix, data.outcome)
    assert isinstance(pipeline.learner, PanelModel)
    kept, chosen = among_all.first(Select).columns, pipeline.learner.chosen_
    # A few analytes cannot show the scale or the need for ratios, so those are handed on.
    settled = {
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
    figures = PanelFigures(
        analytes=list(weights.index),
        figure=choice.corrected,
        figure_interval=choice.corrected_interval,
        near_full_model=bool(choice.own >= models.headline.estimate - NEAR),
        ratios=needs_ratios,
        formula=formula,
    )
    return Panel(model, figures, curve, analytes)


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
    if correction := predictor.find(SubtractCovariates):
        per_unit = -(correction.slopes @ weights) / correction.terms.sd
        intercept -= per_unit @ correction.terms.mean
        terms += zip(per_unit, correction.terms.names, strict=True)
    formula = "".join(
        f" {'−' if weight < 0 else '+'} {abs(weight):.5g} × {term}" for weight, term in terms
    )
    return weights, f"{intercept:.5g}{formula}"


def _substitutes(correlations: Floats, names: pd.Index) -> str:
    closest = np.argsort(-np.abs(correlations), kind="stable")[:_SUBSTITUTES]
    closest = closest[np.abs(correlations[closest]) >= _SUBSTITUTE_CORRELATION]
    return "; ".join(f"{names[other]} (r = {correlations[other]:.2f})" for other in closest)
