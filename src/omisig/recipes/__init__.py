"""Named pipelines, and the classifier that runs one from the raw table."""

from omisig.recipes.building import build, check_feasible, resolve, with_scales
from omisig.recipes.classifier import SignatureClassifier
from omisig.recipes.models import definition
from omisig.recipes.pipeline import Pipeline, Stage

__all__ = [
    "Pipeline",
    "SignatureClassifier",
    "Stage",
    "build",
    "check_feasible",
    "definition",
    "resolve",
    "with_scales",
]
