"""From a table of metabolites or genes to a validated biosignature."""
