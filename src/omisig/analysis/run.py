"""`omisig run`: evaluate the recipe, fit it to everyone, and describe the signature."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from omisig.analysis import overview
from omisig.analysis.blocks import with_block_tables
from omisig.analysis.confounding import check_confounding
from omisig.analysis.details import DETAILS, Details
from omisig.analysis.fitting import fit_model
from omisig.analysis.interpretation import gather_knowledge, with_marker_tables
from omisig.analysis.models import LEVEL, Models, balanced_for_each, evaluate_models
from omisig.analysis.panel import Panel, find_panel
from omisig.analysis.quality import with_quality_tables
from omisig.analysis.sites import leave_one_site_out
from omisig.dataset.selection import Dataset
from omisig.errors import InputError
from omisig.evaluation import usefulness
from omisig.evaluation.evaluate import Evaluation, TwoGroupEvaluation
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.metrics import Estimate
from omisig.execution.runner import Runner
from omisig.findings import Finding, note, warning
from omisig.learners.committee import LEARNERS
from omisig.markers.signature import Signature, find_signature
from omisig.operations.answers import Calibration
from omisig.operations.blend import Consensus
from omisig.operations.modules import ToModules
from omisig.operations.scales import Log2, Rescale
from omisig.operations.scorers import Joined
from omisig.outcomes import TwoGroups
from omisig.recipes import SignatureModel, check_feasible, with_scales
from omisig.recipes.predictor import Predictor
from omisig.results import RunResults
from omisig.results.figures import Evidence, FinalModel, MarkerFigures, Usefulness
from omisig.results.tables import RunTables
from omisig.settings import Recipe, Study

_MOST = 0.8


class Run(NamedTuple):
    results: RunResults
    model: SignatureModel
    panel: SignatureModel


def analyse(data: Dataset, study: Study, runner: Runner) -> Run:
    recipe, extras, seed = (
        with_scales(study.recipe, data.matrix),
        study.extras,
        study.validation.seed,
    )
    check_feasible(recipe, len(data.features))
    if extras.prevalence and not isinstance(data.outcome, TwoGroups):
        raise InputError("--prevalence is the share of cases, so it needs --case and --control.")
    plan = plan_folds(data.outcome, study.validation)
    knowledge = gather_knowledge(data, extras)
    covariates, of_confounding = check_confounding(data, seed)
    findings = [*data.findings, *knowledge.findings, *of_confounding]
    is_tested = extras.permutations and plan.comparable
    if is_tested and data.batches and data.outcome.movable_share(plan.cells[0]) < 0.5:
        findings.append(warning("weak permutations", "folds"))
    models = evaluate_models(data, plan, recipe, extras.permutations or 0, runner)
    evaluation = models.headline
    sites, of_sites = leave_one_site_out(data, recipe, evaluation, runner)
    explaining = (recipe, data.matrix, data.outcome, data.features, extras.false_selections, seed)
    signature, model, panel = runner.call(
        [
            partial(find_signature, *explaining),
            partial(fit_model, data, study, recipe),
            partial(find_panel, data, study, plan, models),
        ],
        "Markers, panel and final model",
    )
    predictor = model.predictor_
    details = DETAILS[data.outcome.kind](plan, evaluation.scores, evaluation.answers, True)
    tables = RunTables(
        covariates=covariates.join(
            balanced_for_each(data, plan, evaluation.scores), on="covariate"
        ),
        sites=sites,
        predictions=_predictions(data, details),
        models=models.table,
        panel=panel.analytes,
        panel_sizes=panel.curve,
    )
    tables, of_quality = with_quality_tables(tables, data, recipe, predictor, signature)
    tables = with_marker_tables(tables, data, signature, knowledge, seed)
    worth, of_use = _usefulness(evaluation, predictor, extras.prevalence)
    if evaluation.permutation:
        tables = replace(
            tables, permutation_null=pd.DataFrame({"figure": evaluation.permutation.null})
        )
    if plan.comparable:
        tables = replace(tables, **details.tables(), **of_use)
    if data.layout:
        tables = with_block_tables(tables, data, recipe, evaluation, signature, runner)
    findings += [
        *models.findings,
        *of_sites,
        *_of_levels(recipe, predictor, signature, models),
        *of_quality,
    ]
    found = Estimate(evaluation.estimate, evaluation.interval)
    results = RunResults(
        headline=overview.headline(
            plan, found, evaluation.unbalanced_estimate, evaluation.permutation_p
        ),
        counts=overview.counts(data, plan),
        provenance=overview.provenance(data, study),
        findings=overview.worded_for(data.outcome, findings),
        settings=overview.for_sharing(study),
        frames=tables,
        details=details.figures(),
        evidence=_evidence(evaluation),
        usefulness=worth,
        model=_final_model(data, predictor, signature, panel),
        markers=MarkerFigures(
            stable_markers=int(signature.markers["stable"].sum()),
            stability_index=signature.stability_index,
            paired_design=any(one.paired for one in signature.contrasts),
            databases=knowledge.databases,
        ),
    )
    return Run(results, model, panel.model)


def _predictions(data: Dataset, details: Details) -> pd.DataFrame:
    """Each sample's held-out answer, averaged over the repeats."""
    labels = np.array(data.sides.categories, object)
    columns = details.columns(details.scores.mean(axis=0), details.answers.mean(axis=0), labels)
    if isinstance(data.outcome, TwoGroups):
        del columns["prediction"]
    observed = details.observed() or {"group": data.samples[data.asked[0]]}
    return pd.DataFrame(observed | columns, data.samples.index).reset_index()


def _usefulness(
    evaluation: Evaluation, predictor: Predictor, prevalence: float | None
) -> tuple[Usefulness | None, dict[str, pd.DataFrame]]:
    calibration, plan = predictor.calibration, evaluation.plan
    if not (isinstance(evaluation, TwoGroupEvaluation) and isinstance(calibration, Calibration)):
        return None, {}
    assumed, single = calibration.prevalence, evaluation.single_undersample
    prevalence = prevalence or assumed
    values = usefulness.predictive_values(
        evaluation.sensitivity, evaluation.specificity, prevalence
    )
    calls = single and {
        "figure": single.auc,
        "figure_interval": single.auc_interval,
        **single.rates,
    }
    own = {
        "threshold": assumed,
        "majority_accuracy": evaluation.majority_accuracy,
        "single_undersample": calls,
    }
    calibrated = (plan.outcome.is_case, evaluation.answers, plan.weights)
    curve = usefulness.net_benefit_table(*calibrated, assumed, prevalence)
    return Usefulness.model_validate(values | own), {"net_benefit": curve}


def _of_levels(
    recipe: Recipe, predictor: Predictor, signature: Signature, models: Models
) -> Iterator[Finding]:
    level, rescale = models.table.set_index("model").loc[LEVEL], predictor.find(Rescale)
    rescalings = [one for one in rescale.blocks if one] if rescale else []
    effects = signature.markers["effect_size"].dropna()
    higher, predicts = (
        int((effects > 0).sum()),
        level["figure_low"] > models.headline.plan.outcome.chance,
    )
    if any(one.depth is not None for one in rescalings):
        yield warning("depth differs", "normalise")
    elif "auto" in recipe.normalise and any(one.scale != "counts" for one in rescalings):
        yield (warning if predicts else note)("level differs", "normalise")
    elif (
        predicts
        and not rescalings
        and max(higher, len(effects) - higher) >= _MOST * len(effects) > 1
    ):
        yield warning("level left in", "normalise", higher=higher, total=len(effects))
    else:
        return
    if predicts:
        yield warning("level alone", figure=level["figure"])


def _evidence(evaluation: Evaluation) -> Evidence:
    test = evaluation.permutation
    return Evidence(
        permutation_p=evaluation.permutation_p,
        permutations_run=len(test.null) if test else 0,
        permutation_observed_figure=test.observed if test else None,
        strata=list(evaluation.plan.confounders.groupings),
    )


def _final_model(
    data: Dataset, predictor: Predictor, signature: Signature, panel: Panel
) -> FinalModel:
    scales, scorer = predictor.first(Log2).scales, predictor.scorer
    rescale, grouping = predictor.find(Rescale), predictor.find(ToModules)
    scorers = scorer.scorers if isinstance(scorer, Joined) else (scorer,)
    blends = [one.shares.sum(axis=0) for one in scorers if isinstance(one, Consensus)]
    shares = np.mean(blends, axis=0).tolist() if blends else []
    return FinalModel(
        features_used=int(signature.markers["used"].sum()),
        scale=", ".join(scales),
        normalisation=rescale.methods if rescale else ["none"] * len(scales),
        qc_corrected=data.qc_reference is not None,
        modules=grouping.membership().shape[0] if grouping else len(signature.modules),
        blend=dict(zip(LEARNERS, shares, strict=False)),
        panel=panel.figures,
    )
