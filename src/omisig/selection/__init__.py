"""Ranking features on many subsamples at once."""

from omisig.selection.selector import FeatureSelector, Rankable, score_features, top_features

__all__ = ["FeatureSelector", "Rankable", "score_features", "top_features"]
