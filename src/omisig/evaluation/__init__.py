"""How well a recipe predicts: folds, metrics, intervals and the permutation test."""

from omisig.evaluation.evaluate import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
