"""Identifiers, sets of features, enrichment and the network."""
