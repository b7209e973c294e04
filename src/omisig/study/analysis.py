"""`omisig run`: evaluate the recipe, fit it to everyone, and describe the signature."""

from functools import partial
from typing import Any

import pandas as pd

from omisig.biology.markers import Signature, find_signature
from omisig.evaluation import usefulness
from omisig.evaluation.curves import precision_recall_curve, roc_curve
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.permutation import movable_share
from omisig.evaluation.runner import Runner
from omisig.learners import ConsensusModel
from omisig.learners.committee import LEARNERS
from omisig.preprocessing import Normaliser, ScaleTransform
from omisig.recipes import SignatureClassifier
from omisig.recipes.pipeline import check_feasible
from omisig.settings import Recipe, Study
from omisig.study.blocks import block_patterns, blocks_alone, spanning_modules
from omisig.study.confounding import check_confounding
from omisig.study.data import StudyData
from omisig.study.fitting import fit_model
from omisig.study.interpretation import gather_knowledge, interpret
from omisig.study.models import LEVEL, Models, balanced_for_each, evaluate_models
from omisig.study.panel import find_panel
from omisig.study.quality import describe_quality
from omisig.study.results import Headline, Results, figures, shared_summary
from omisig.study.sites import leave_one_site_out

_MOST = 0.8


def analyse(
    data: StudyData, study: Study, runner: Runner
) -> tuple[Results, dict[str, SignatureClassifier]]:
    """The results, and the models to save by their file names."""
    recipe, is_case = study.part(Recipe), data.is_case
    check_feasible(recipe, len(data.features))
    plan = plan_folds(data.matrix, is_case, study)
    knowledge = gather_knowledge(data, study)
    tables = {"covariates": check_confounding(data, study.seed)}
    if study.permutations and data.batches and plan.comparable and movable_share(plan) < 0.5:
        data.log.warnings.append(
            "Most subjects share their batch or site, within a fold, with no one of the other group, "
            "so the permutation test has little power. Fewer --folds give it more."
        )
    models = evaluate_models(data, plan, recipe, study.permutations or 0, runner)
    if (site := data.design_columns["site"]) and site in data.batches:
        tables["sites"] = leave_one_site_out(data, site, recipe, models.headline, runner)
    balanced = balanced_for_each(data, plan, models.headline.scores)
    tables["covariates"] = tables["covariates"].join(balanced, on="covariate")
    explaining = (recipe, data.matrix, is_case, data.features, study.false_selections, study.seed)
    signature, model, panel = runner.call(
        [
            partial(find_signature, *explaining),
            partial(fit_model, data, study, recipe),
            partial(find_panel, data, study, plan, models),
        ],
        "Markers, panel and final model",
    )
    evaluation, prevalence = models.headline, study.prevalence or model.threshold_
    _warn_of_levels(data, model, signature, models)
    predictions = {"group": data.samples[data.group], "probability": evaluation.probabilities}
    tables |= describe_quality(data, model, signature)
    tables |= {
        "predictions": pd.DataFrame(predictions).reset_index(),
        **interpret(data, signature, knowledge, study.seed),
        "models": models.table,
        **(_curves(evaluation, model.threshold_, prevalence) if plan.comparable else {}),
        "panel": panel.analytes,
        "panel_sizes": panel.curve,
        "exclusions": data.log.table(),
    }
    if data.layout:
        tables["markers"].insert(1, "block", tables["markers"]["feature"].map(data.feature_blocks))
        tables["block_patterns"] = block_patterns(data)
        tables["blocks"] = blocks_alone(data, plan, recipe, evaluation.scores, runner)
        tables["spanning_modules"] = spanning_modules(data, signature)
    if evaluation.permutation:
        tables["permutation_null"] = pd.DataFrame({"auc": evaluation.permutation.null})
    findings = {
        **_performance(evaluation),
        **usefulness.predictive_values(evaluation.sensitivity, evaluation.specificity, prevalence),
        **_fitted(model, signature),
        "panel": panel.summary,
        "qc_corrected": data.qc_reference is not None,
        "strata": list(plan.confounders.groupings),
        "databases": knowledge.databases,
    }
    headline = Headline(
        evaluation.auc, evaluation.auc_interval, evaluation.verdict, evaluation.unbalanced_auc
    )
    results = Results(shared_summary(data, plan, study, headline, findings), tables)
    return results, {"model.omisig": model, "panel.omisig": panel.model}


def _curves(evaluation: Evaluation, assumed: float, prevalence: float) -> dict[str, pd.DataFrame]:
    plan = evaluation.plan
    calibrated = (plan.is_case, evaluation.repeat_probabilities, plan.weights)
    return {
        "roc": roc_curve(plan, evaluation.scores),
        "precision_recall": precision_recall_curve(plan, evaluation.scores),
        "calibration": usefulness.calibration_table(*calibrated),
        "net_benefit": usefulness.net_benefit_table(*calibrated, assumed, prevalence),
    }


def _warn_of_levels(
    data: StudyData, model: SignatureClassifier, signature: Signature, models: Models
) -> None:
    level = models.table.set_index("model").loc[LEVEL]
    normaliser = model.pipeline_.require(Normaliser)
    alone = f"Alone, the level gives an AUC of {level['auc']:.2f}." * pd.notna(level["auc"])
    if any(one and one.depth is not None for one in normaliser.rescalings_):
        data.log.warnings.append(
            f"The groups differ in sequencing depth, so deep samples were thinned. {alone}"
        )
    elif any(one and one.scale != "counts" for one in normaliser.rescalings_):
        if normaliser.uses_labels:
            (data.log.warnings if level["auc_low"] > 0.5 else data.log.notes).append(
                "The groups differ in overall level, as dilution or loading would make them, so "
                f"samples were brought to one level. {alone} If it is biology, use --normalise none."
            )
    elif level["auc_low"] > 0.5 and not any(normaliser.rescalings_):
        effects = signature.markers["effect_size"].dropna()
        higher = int((effects > 0).sum())
        if max(higher, len(effects) - higher) >= _MOST * len(effects) > 1:
            data.log.warnings.append(
                f"{higher} of {len(effects)} features are higher in the cases. {alone} If that is "
                "dilution or loading, use --normalise ratio."
            )


def _performance(evaluation: Evaluation) -> dict[str, Any]:
    test, single = evaluation.permutation, evaluation.single_undersample
    return {
        **figures(evaluation),
        "permutation_p": evaluation.permutation_p,
        "permutations_run": len(test.null) if test else 0,
        "permutation_observed_auc": test.observed if test else None,
        "majority_accuracy": evaluation.majority_accuracy,
        "single_undersample": figures(single) if single else None,
        "brier_score": evaluation.brier_score if evaluation.plan.comparable else None,
    }


def _fitted(model: SignatureClassifier, signature: Signature) -> dict[str, Any]:
    learner = model.pipeline_.learner
    shares = learner.shares_.sum(axis=0).tolist() if isinstance(learner, ConsensusModel) else []
    return {
        "features_used": int(signature.markers["used"].sum()),
        "stable_markers": int(signature.markers["stable"].sum()),
        "stability_index": signature.stability_index,
        "paired_design": signature.contrast.paired,
        "scale": model.pipeline_.require(ScaleTransform).scale_,
        "normalisation": model.pipeline_.require(Normaliser).methods_,
        "modules": (model.pipeline_.modules and model.pipeline_.modules.n_modules_)
        or len(signature.modules),
        "threshold": model.threshold_,
        "blend": dict(zip(LEARNERS, shares, strict=False)),
    }
