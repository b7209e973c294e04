"""`omisig run`: evaluate the recipe, fit it to everyone, and describe the signature."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from omisig.analysis import overview
from omisig.analysis.blocks import with_block_tables
from omisig.analysis.clouds import find_clouds
from omisig.analysis.confounding import check_confounding
from omisig.analysis.details import Details
from omisig.analysis.fitting import fit_model
from omisig.analysis.interpretation import gather_knowledge, with_marker_tables
from omisig.analysis.marker_values import with_pls, with_values
from omisig.analysis.models import LEVEL, Models, balanced_for_each, evaluate_models
from omisig.analysis.panel import Panel, find_panel, panel_sizes
from omisig.analysis.quality import with_quality_tables
from omisig.analysis.sites import leave_one_site_out
from omisig.analysis.subgroups import examine_subgroups, subgroup_columns
from omisig.dataset.eligible import eligible_features
from omisig.dataset.selection import Dataset
from omisig.errors import InputError
from omisig.evaluation import usefulness
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.evaluate import Evaluation, TwoGroupEvaluation
from omisig.evaluation.folds import Plan, plan_folds
from omisig.evaluation.metrics import Estimate
from omisig.evaluation.sample_size import learning_curve, mean_subjects, validation_sizes
from omisig.execution.runner import Runner
from omisig.findings import Finding, note, warning
from omisig.learners.committee import LEARNERS
from omisig.markers.signature import Signature, find_signature
from omisig.operations import apply_all
from omisig.operations.answers import Calibration
from omisig.operations.blend import Consensus
from omisig.operations.modules import ToModules
from omisig.operations.scales import Log2, Rescale
from omisig.operations.scorers import Joined
from omisig.outcomes import TwoGroups
from omisig.recipes import SignatureModel, build, check_feasible, definition, with_scales
from omisig.recipes.predictor import Predictor
from omisig.results import RunResults
from omisig.results.figures import Evidence, FinalModel, MarkerFigures, Usefulness
from omisig.results.tables import ABSENT, RunTables
from omisig.settings import Recipe, Study

_MOST = 0.8


class Run(NamedTuple):
    results: RunResults
    model: SignatureModel
    panel: SignatureModel


def analyse(data: Dataset, study: Study, runner: Runner) -> Run:
    extras, seed = study.extras, study.validation.seed
    check_feasible(study.recipe, len(data.features))
    if extras.prevalence and not isinstance(data.outcome, TwoGroups):
        raise InputError("--prevalence is the share of cases, so it needs --case and --control.")
    plan, knowledge = plan_folds(data.outcome, study.validation), gather_knowledge(data, extras)
    has_id = (knowledge.identifiers.table.loc[data.features] != "").any(axis=1).to_numpy()
    eligible = eligible_features(data.annotations, data.feature_blocks, has_id, extras)
    data = replace(data, matrix=replace(data.matrix, eligible=eligible))
    sizes, subgroups = panel_sizes(data, study), subgroup_columns(data, extras.subgroup)
    if extras.panel and definition(study.recipe.model).stands_alone:
        study = study.with_options(keep=sizes[0])
    recipe = with_scales(study.recipe, data.matrix)
    covariates, table_1, of_confounding = check_confounding(
        data, seed, (*extras.describe, *extras.subgroup)
    )
    findings = [*data.findings, *knowledge.findings, *of_confounding]
    is_tested = extras.permutations and plan.comparable
    if is_tested and data.batches and data.outcome.movable_share(plan.cells[0]) < 0.5:
        findings.append(warning("weak permutations", "folds"))

    models = evaluate_models(data, plan, recipe, extras.permutations or 0, sizes, runner)
    evaluation = models.headline
    sites, of_sites = leave_one_site_out(data, recipe, evaluation, runner)
    explaining = (recipe, data.matrix, data.outcome, data.features, extras.false_selections, seed)
    final: list[Callable[[], object]] = [
        partial(find_signature, *explaining),
        partial(fit_model, data, study, recipe),
        partial(find_panel, data, study.with_options(scale=recipe.scale), plan, models),
    ]
    (signature, model, panel), curve = runner.side_by_side(
        [
            lambda own: own.call(final, "Markers, panel and final model"),
            partial(_learning_curve, data, recipe, evaluation),
        ]
    )
    predictor, details = model.predictor_, Details.held_out(plan, evaluation.held_out)
    by_level, (clouds, of_clouds) = (
        examine_subgroups(*subgroups, evaluation, signature),
        find_clouds(data, signature),
    )
    tables = RunTables(
        covariates=covariates.join(
            balanced_for_each(data, plan, evaluation.scores), on="covariate"
        ),
        table_1=table_1,
        subgroups=by_level.table,
        subgroup_markers=by_level.markers,
        clouds=clouds,
        sites=sites,
        predictions=details.predictions(data),
        models=models.table,
        other_rocs=models.other_rocs,
        panel=panel.analytes,
        panel_sizes=panel.curve,
    )
    tables, component_shares, of_quality = with_quality_tables(
        tables, data, recipe, predictor, signature
    )
    tables = with_values(with_marker_tables(tables, signature, knowledge, seed), data, signature)
    if definition(recipe.model).has_components and recipe.modules == "none":
        tables = with_pls(
            tables, data, signature, apply_all(predictor.operations, data.matrix).values
        )
    worth, of_use = _usefulness(evaluation, predictor, extras.prevalence)
    if evaluation.permutation:
        tables = replace(
            tables, permutation_null=pd.DataFrame({"figure": evaluation.permutation.null})
        )
    if plan.comparable:
        panel, of_panel = _with_held_out(panel, data, plan, runner)
        tables = replace(
            tables, **details.tables(), **of_use, panel_predictions=of_panel, learning_curve=curve
        )
    if data.layout:
        tables = with_block_tables(tables, data, recipe, evaluation, signature, runner)
    of_levels = _of_levels(recipe, predictor, signature, models)
    findings = [
        *by_level.findings,
        *findings,
        *of_clouds,
        *models.findings,
        *of_sites,
        *of_levels,
        *of_quality,
    ]
    found = Estimate(evaluation.estimate, evaluation.interval)
    failures = ["{column}: {level}".format(**one.facts) for one in by_level.findings]
    results = RunResults(
        headline=overview.headline(
            plan, found, evaluation.unbalanced_estimate, evaluation.permutation_p, failures
        ),
        counts=overview.counts(plan, data.sides, len(data.features)),
        provenance=overview.provenance(data.sources, data.columns, study),
        findings=overview.worded_for(data.outcome, findings),
        settings=overview.for_sharing(study),
        frames=tables,
        details=details.figures(),
        evidence=_evidence(evaluation, models),
        usefulness=worth,
        model=_final_model(data, predictor, signature, panel, component_shares),
        markers=MarkerFigures(
            stable_markers=int(signature.markers["stable"].sum()),
            stability_index=signature.stability_index,
            paired_design=any(one.paired for one in signature.contrasts),
            databases=knowledge.databases,
        ),
    )
    return Run(results, model, panel.model)


def _with_held_out(
    panel: Panel, data: Dataset, plan: Plan, runner: Runner
) -> tuple[Panel, pd.DataFrame]:
    """What a panel of the chosen size does on held-out samples, and its answer for each."""
    candidate = Candidate(partial(build, panel.recipe), detailed=True)
    details = Details.held_out(
        plan, *cross_validate(data.matrix, plan, [candidate], runner, "Panel")
    )
    figures = panel.figures.model_copy(update={"in_use": details.figures().in_practice})
    return replace(panel, figures=figures), details.predictions(data)


def _learning_curve(
    data: Dataset, recipe: Recipe, headline: Evaluation, runner: Runner
) -> pd.DataFrame:
    plan = headline.plan
    if not plan.comparable:
        return ABSENT
    curve = learning_curve(data.matrix, plan, Candidate(partial(build, recipe)), runner)
    everyone = mean_subjects([plan.outcome.take(fold.train) for fold in plan.folds])
    curve[everyone] = Estimate(headline.estimate, headline.interval)
    return pd.DataFrame(
        [{"subjects": count, **overview.figures_of(one)} for count, one in curve.items()]
    )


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
        "threshold": calibration.threshold,
        "share_of_cases": assumed,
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


def _evidence(evaluation: Evaluation, models: Models) -> Evidence:
    test, to_confirm, to_measure = evaluation.permutation, None, None
    if evaluation.verdict in ("signal", "inconclusive"):
        to_confirm, to_measure = validation_sizes(evaluation.plan.outcome, evaluation.estimate)
    return Evidence(
        subjects_to_confirm=to_confirm,
        subjects_to_measure=to_measure,
        added=models.added,
        permutation_p=evaluation.permutation_p,
        permutations_run=len(test.null) if test else 0,
        permutation_observed_figure=test.observed if test else None,
        strata=list(evaluation.plan.confounders.groupings),
    )


def _final_model(
    data: Dataset,
    predictor: Predictor,
    signature: Signature,
    panel: Panel,
    component_shares: list[float],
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
        component_shares=component_shares,
        blend=dict(zip(LEARNERS, shares, strict=False)),
        panel=panel.figures,
    )
