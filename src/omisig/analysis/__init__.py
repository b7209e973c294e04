"""From a dataset and its settings to results."""
