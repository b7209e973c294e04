"""Named pipelines, and the classifier that runs one from the raw table."""

from omisig.recipes.classifier import SignatureClassifier
from omisig.recipes.pipeline import Pipeline, build, resolve

__all__ = ["Pipeline", "SignatureClassifier", "build", "resolve"]
