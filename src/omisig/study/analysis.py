"""`omisig run`: evaluate the recipe, fit it to everyone, and describe the signature."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.biology.markers import Signature, find_signature
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.curves import roc_curve
from omisig.evaluation.evaluate import Evaluation, assess
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.metrics import Performance, performance
from omisig.evaluation.runner import Runner
from omisig.preprocessing import ScaleTransform
from omisig.recipes import SignatureClassifier, build
from omisig.settings import Recipe, Study
from omisig.study.data import StudyData
from omisig.study.results import Results, figures, performance_table, shared_summary


def analyse(
    data: StudyData, study: Study, sources: Sequence[Path], runner: Runner
) -> tuple[Results, SignatureClassifier]:
    plan = plan_folds(data.is_case, data.matrix.subjects, study)
    recipe = study.part(Recipe)
    headline = Candidate(partial(build, recipe), detailed=True)
    rivals = _rivals(recipe)
    outcome, *others = cross_validate(data.matrix, plan, [headline, *rivals.values()], runner)
    evaluation = assess(data.matrix, plan, headline, outcome, study.permutations, runner)
    ((model, signature),) = runner.map(_fit_to_everyone, [(data, study)], "Final model and markers")

    comparison: dict[str, Performance] = {study.model: evaluation}
    comparison |= {
        name: performance(plan, one.scores) for name, one in zip(rivals, others, strict=True)
    }
    if evaluation.single_undersample:
        comparison["a single undersample"] = evaluation.single_undersample
    tables = {
        "predictions": pd.DataFrame(
            {
                "sample_id": data.samples.index,
                "group": data.samples[data.group].to_numpy(),
                "probability": evaluation.probabilities,
            }
        ),
        "markers": signature.markers,
        "modules": signature.modules,
        "module_members": signature.members,
        "models": performance_table(comparison.values())
        .set_axis(list(comparison))
        .rename_axis("model")
        .reset_index(),
        "roc": roc_curve(plan, evaluation.scores),
        "exclusions": data.log.table(),
    }
    if evaluation.permutation:
        tables["permutation_null"] = pd.DataFrame({"auc": evaluation.permutation.null})
    findings = _findings(evaluation, model, signature)
    return Results(shared_summary(data, plan, study, sources, findings), tables), model


def _rivals(recipe: Recipe) -> dict[str, Candidate]:
    """What is shown beside the headline, on the same folds."""
    if recipe.adjust and recipe.adjust_on == "controls":
        default = recipe.model_copy(update={"adjust_on": "all"})
        return {"confounders fitted on all samples": Candidate(partial(build, default))}
    return {}


def _fit_to_everyone(data: StudyData, study: Study) -> tuple[SignatureClassifier, Signature]:
    model = SignatureClassifier.from_recipe(study, study.seed)
    model.learn(data.matrix, data.is_case)
    model.feature_names_in_ = np.array([*data.features, *study.adjust], dtype=object)
    model.n_features_in_ = len(model.feature_names_in_)
    model.classes_ = np.array([" or ".join(study.control), " or ".join(study.case)], dtype=object)
    model.labels_ = {"group": data.group, "case": study.case, "control": study.control}
    signature = find_signature(
        model.pipeline_,
        data.matrix,
        data.is_case,
        data.features,
        study.false_selections,
        study.seed,
    )
    return model, signature


def _findings(
    evaluation: Evaluation, model: SignatureClassifier, signature: Signature
) -> dict[str, Any]:
    test, single = evaluation.permutation, evaluation.single_undersample
    return {
        **figures(evaluation),
        "permutation_p": evaluation.permutation_p,
        "permutations_run": len(test.null) if test else 0,
        "permutation_observed_auc": test.observed if test else None,
        "majority_accuracy": evaluation.majority_accuracy,
        "single_undersample": figures(single) if single else None,
        "features_used": int(signature.markers["used"].sum()),
        "stable_markers": int(signature.markers["stable"].sum()),
        "stability_index": signature.stability_index,
        "scale": model.pipeline_.require(ScaleTransform).scale_,
        "threshold": model.threshold_,
    }
