"""Ranking features on many subsamples at once."""

from omisig.selection.selector import FeatureSelector, score_features, top_features

__all__ = ["FeatureSelector", "score_features", "top_features"]
