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
from omisig.study.models import evaluate_models, leave_one_site_out
from omisig.study.panel import find_panel
from omisig.study.quality import describe_quality
from omisig.study.results import Results, figures, shared_summary


def analyse(
    data: StudyData, study: Study, runner: Runner
) -> tuple[Results, dict[str, SignatureClassifier]]:
    """The results, and the models to save by their file names."""
    recipe, is_case = study.part(Recipe), data.is_case
    check_feasible(recipe, len(data.features))
    plan = plan_folds(is_case, data.matrix.subjects, study, data.strata)
    knowledge = gather_knowledge(data, study)
    tables = {"covariates": check_confounding(data, study.seed)}
    if study.site:
        tables["sites"] = leave_one_site_out(data, study.site, recipe, study.seed, runner)
    if study.permutations and data.strata is not None and movable_share(plan) < 0.5:
        data.log.warnings.append(
            "Most subjects share their batch or site, within a fold, with no one of the other group, "
            "so the permutation test has little power. Fewer --folds give it more."
        )
    models = evaluate_models(data, plan, recipe, study.permutations or 0, runner)
    explaining = (recipe, data.matrix, is_case, data.features, study.false_selections, study.seed)
    signature, model, panel = runner.call(
        [
            partial(find_signature, *explaining),
            partial(fit_model, data, study, recipe),
            partial(find_panel, data, study, plan, models),
        ],
        "Markers, panel and final model",
    )
    evaluation, prevalence = models.headline, study.prevalence or float(is_case.mean())
    calibrated = (is_case, evaluation.repeat_probabilities, plan.weights)
    predictions = {"group": data.samples[data.group], "probability": evaluation.probabilities}
    tables |= describe_quality(data, model, signature)
    tables |= {
        "predictions": pd.DataFrame(predictions).reset_index(),
        **interpret(data, signature, knowledge, study.seed),
        "models": models.table,
        "roc": roc_curve(plan, evaluation.scores),
        "precision_recall": precision_recall_curve(plan, evaluation.scores),
        "calibration": usefulness.calibration_table(*calibrated),
        "net_benefit": usefulness.net_benefit_table(*calibrated, prevalence),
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
        "inseparable_from": tables["covariates"].query("inseparable")["covariate"].tolist(),
        **_fitted(model, signature),
        "panel": panel.summary,
        "qc_corrected": data.qc_reference is not None,
        "strata": data.stratified_by,
        "databases": knowledge.databases,
    }
    results = Results(shared_summary(data, plan, study, findings), tables)
    return results, {"model.omisig": model, "panel.omisig": panel.model}


def _performance(evaluation: Evaluation) -> dict[str, Any]:
    test, single = evaluation.permutation, evaluation.single_undersample
    return {
        **figures(evaluation),
        "permutation_p": evaluation.permutation_p,
        "permutations_run": len(test.null) if test else 0,
        "permutation_observed_auc": test.observed if test else None,
        "majority_accuracy": evaluation.majority_accuracy,
        "single_undersample": figures(single) if single else None,
        "brier_score": evaluation.brier_score,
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
