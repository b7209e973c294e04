"""Named pipelines, and the estimators that run one from the raw table."""

from omisig.outcomes import Classes, Continuous, Survival, TwoGroups
from omisig.recipes.building import (
    build,
    check_feasible,
    check_serves,
    resolve,
    serves,
    with_scales,
)
from omisig.recipes.classifier import SignatureClassifier
from omisig.recipes.models import definition
from omisig.recipes.pipeline import Pipeline, Stage
from omisig.recipes.regressor import SignatureRegressor
from omisig.recipes.survival import SignatureSurvival
from omisig.recipes.whole import SignatureModel

ESTIMATORS: dict[str, type[SignatureModel]] = {
    TwoGroups.kind: SignatureClassifier,
    Classes.kind: SignatureClassifier,
    Continuous.kind: SignatureRegressor,
    Survival.kind: SignatureSurvival,
}

__all__ = [
    "ESTIMATORS",
    "Pipeline",
    "SignatureClassifier",
    "SignatureModel",
    "SignatureRegressor",
    "SignatureSurvival",
    "Stage",
    "build",
    "check_feasible",
    "check_serves",
    "definition",
    "resolve",
    "serves",
    "with_scales",
]
