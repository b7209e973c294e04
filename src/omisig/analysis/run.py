"""`omisig run`: evaluate the recipe, fit it to everyone, and describe the signature."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from omisig.analysis import overview
from omisig.analysis.blocks import with_block_tables
from omisig.analysis.confounding import check_confounding
from omisig.analysis.fitting import fit_model
from omisig.analysis.interpretation import gather_knowledge, with_marker_tables
from omisig.analysis.models import LEVEL, Models, balanced_for_each, evaluate_models
from omisig.analysis.panel import Panel, find_panel
from omisig.analysis.quality import with_quality_tables
from omisig.analysis.sites import leave_one_site_out
from omisig.dataset.selection import Dataset
from omisig.evaluation import usefulness
from omisig.evaluation.curves import precision_recall_curve, roc_curve
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.metrics import Estimate
from omisig.execution.runner import Runner
from omisig.findings import Finding, note, warning
from omisig.learners.committee import LEARNERS
from omisig.markers.signature import Signature, find_signature
from omisig.operations.blend import Consensus
from omisig.operations.modules import ToModules
from omisig.operations.scales import Log2, Rescale
from omisig.recipes import SignatureClassifier, check_feasible, with_scales
from omisig.recipes.predictor import Predictor
from omisig.results import RunResults
from omisig.results.figures import Calls, Evidence, FinalModel, MarkerFigures, Usefulness
from omisig.results.tables import RunTables
from omisig.settings import Recipe, Study

_MOST = 0.8


class Run(NamedTuple):
    results: RunResults
    model: SignatureClassifier
    panel: SignatureClassifier


def analyse(data: Dataset, study: Study, runner: Runner) -> Run:
    recipe, extras, seed = (
        with_scales(study.recipe, data.matrix),
        study.extras,
        study.validation.seed,
    )
    check_feasible(recipe, len(data.features))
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
    predictor, prevalence = model.predictor_, extras.prevalence or model.threshold_
    predictions = {"group": data.samples[data.group], "probability": evaluation.probabilities}
    tables = RunTables(
        covariates=covariates.join(
            balanced_for_each(data, plan, evaluation.scores), on="covariate"
        ),
        sites=sites,
        predictions=pd.DataFrame(predictions).reset_index(),
        models=models.table,
        panel=panel.analytes,
        panel_sizes=panel.curve,
    )
    tables, of_quality = with_quality_tables(tables, data, recipe, predictor, signature)
    tables = with_marker_tables(tables, data, signature, knowledge, seed)
    tables = _with_curves(tables, evaluation, model.threshold_, prevalence)
    if data.layout:
        tables = with_block_tables(tables, data, recipe, evaluation, signature, runner)
    findings += [
        *models.findings,
        *of_sites,
        *_of_levels(recipe, predictor, signature, models),
        *of_quality,
    ]
    found = Estimate(evaluation.auc, evaluation.auc_interval)
    worth = usefulness.predictive_values(evaluation.sensitivity, evaluation.specificity, prevalence)
    results = RunResults(
        headline=overview.headline(
            plan, found, evaluation.unbalanced_auc, evaluation.permutation_p
        ),
        counts=overview.counts(data, plan),
        provenance=overview.provenance(data, study),
        findings=tuple(findings),
        settings=overview.for_sharing(study),
        frames=tables,
        calls=Calls.model_validate(evaluation),
        evidence=_evidence(evaluation),
        usefulness=Usefulness.model_validate(worth),
        model=_final_model(data, predictor, signature, panel),
        markers=MarkerFigures(
            stable_markers=int(signature.markers["stable"].sum()),
            stability_index=signature.stability_index,
            paired_design=signature.contrast.paired,
            databases=knowledge.databases,
        ),
    )
    return Run(results, model, panel.model)


def _with_curves(
    tables: RunTables, evaluation: Evaluation, assumed: float, prevalence: float
) -> RunTables:
    plan = evaluation.plan
    if evaluation.permutation:
        tables = replace(
            tables, permutation_null=pd.DataFrame({"auc": evaluation.permutation.null})
        )
    if not plan.comparable:
        return tables
    calibrated = (plan.outcome.is_case, evaluation.repeat_probabilities, plan.weights)
    return replace(
        tables,
        roc=roc_curve(plan, evaluation.scores),
        precision_recall=precision_recall_curve(plan, evaluation.scores),
        calibration=usefulness.calibration_table(*calibrated),
        net_benefit=usefulness.net_benefit_table(*calibrated, assumed, prevalence),
    )


def _of_levels(
    recipe: Recipe, predictor: Predictor, signature: Signature, models: Models
) -> Iterator[Finding]:
    level, rescale = models.table.set_index("model").loc[LEVEL], predictor.find(Rescale)
    rescalings = [one for one in rescale.blocks if one] if rescale else []
    effects = signature.markers["effect_size"].dropna()
    higher, predicts = int((effects > 0).sum()), level["auc_low"] > 0.5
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
        yield warning("level alone", auc=level["auc"])


def _evidence(evaluation: Evaluation) -> Evidence:
    test, single = evaluation.permutation, evaluation.single_undersample
    return Evidence(
        permutation_p=evaluation.permutation_p,
        permutations_run=len(test.null) if test else 0,
        permutation_observed_auc=test.observed if test else None,
        majority_accuracy=evaluation.majority_accuracy,
        single_undersample=Calls.model_validate(single) if single else None,
        brier_score=evaluation.brier_score if evaluation.plan.comparable else None,
        strata=list(evaluation.plan.confounders.groupings),
    )


def _final_model(
    data: Dataset, predictor: Predictor, signature: Signature, panel: Panel
) -> FinalModel:
    scales, scorer = predictor.first(Log2).scales, predictor.scorer
    rescale, grouping = predictor.find(Rescale), predictor.find(ToModules)
    shares = scorer.shares.sum(axis=0).tolist() if isinstance(scorer, Consensus) else []
    return FinalModel(
        features_used=int(signature.markers["used"].sum()),
        scale=", ".join(scales),
        normalisation=rescale.methods if rescale else ["none"] * len(scales),
        qc_corrected=data.qc_reference is not None,
        modules=grouping.membership().shape[0] if grouping else len(signature.modules),
        threshold=predictor.calibration.prevalence,
        blend=dict(zip(LEARNERS, shares, strict=False)),
        panel=panel.figures,
    )
