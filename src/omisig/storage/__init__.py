"""The files that users keep: results, the study file and the model file, with their migrations."""
