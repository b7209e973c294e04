"""From a table, its sample sheet and its annotations to one cohort with its design."""
