"""`omisig run`: evaluate the recipe, fit it to everyone, and describe the signature."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from omisig.biology.markers import Signature, find_signature
from omisig.core.splits import count_subjects
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.curves import roc_curve
from omisig.evaluation.evaluate import Evaluation, assess
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.metrics import Performance, performance
from omisig.evaluation.runner import Runner
from omisig.preprocessing import ScaleTransform
from omisig.recipes import SignatureClassifier, build, resolve
from omisig.settings import Recipe, Study
from omisig.study.data import StudyData, load, select
from omisig.study.results import Results, provenance


def analyse(study: Study, runner: Runner) -> tuple[Results, SignatureClassifier]:
    study = resolve(study)
    cohort = load(study.tables, study, [study.group, study.subject, *study.adjust])
    data = select(cohort, study, study.adjust)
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
        "models": _comparison_table(comparison),
        "roc": roc_curve(plan, evaluation.scores),
        "exclusions": data.log.table(),
    }
    if evaluation.permutation:
        tables["permutation_null"] = pd.DataFrame({"auc": evaluation.permutation.null})
    summary = _summary(data, study, evaluation, model, signature)
    return Results(summary | provenance([*cohort.sources, study.exclude_features]), tables), model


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


def _figures(result: Performance) -> dict[str, Any]:
    return {name: getattr(result, name) for name in Performance.__dataclass_fields__}


def _comparison_table(results: dict[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame([{"model": name, **_figures(one)} for name, one in results.items()])
    low, high = zip(*table.pop("auc_interval"), strict=True)
    table.insert(2, "auc_low", low)
    table.insert(3, "auc_high", high)
    return table


def _summary(
    data: StudyData,
    study: Study,
    evaluation: Evaluation,
    model: SignatureClassifier,
    signature: Signature,
) -> dict[str, Any]:
    cases, controls = count_subjects(data.is_case, data.matrix.subjects)
    test, single = evaluation.permutation, evaluation.single_undersample
    left_out = data.log.table().query("kind == 'sample'")["reason"].value_counts()
    return {
        "cases": cases,
        "controls": controls,
        "features": len(data.features),
        **_figures(evaluation),
        "permutation_p": evaluation.permutation_p,
        "permutations_run": len(test.null) if test else 0,
        "permutation_observed_auc": test.observed if test else None,
        "majority_accuracy": evaluation.majority_accuracy,
        "single_undersample": asdict(single) if single else None,
        "case_samples": int(data.is_case.sum()),
        "control_samples": int((~data.is_case).sum()),
        "samples_left_out": left_out.to_dict(),
        "features_used": int(signature.markers["used"].sum()),
        "stable_markers": int(signature.markers["stable"].sum()),
        "stability_index": signature.stability_index,
        "scale": model.pipeline_.require(ScaleTransform).scale_,
        "folds": evaluation.plan.n_folds,
        "threshold": model.threshold_,
        "warnings": data.log.warnings,
        "notes": data.log.notes,
        "settings": study.model_dump(mode="json", exclude=_ABOUT_THE_MACHINE),
    }


# A report is passed on to others, and its numbers do not depend on these.
_ABOUT_THE_MACHINE = {"tables", "samples", "annotations", "exclude_features", "jobs"}
