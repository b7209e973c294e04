"""The statistics of single features and of modules."""
