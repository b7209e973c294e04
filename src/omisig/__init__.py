"""From a table of metabolites or genes to a validated biosignature."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0.dev0"

# Names load on first use, so that the command line starts without the numeric libraries.
_EXPORTS = {
    "errors": ["InputError"],
    "cohort": ["Cohort"],
    "readers": ["read_cohort"],
    "simulate": ["simulate_blocks", "simulate_cohort", "simulate_outcomes"],
    "preprocessing": [
        "ConfounderCorrection",
        "EMImputer",
        "FeatureFilter",
        "HalfMinImputer",
        "KNNFeatureImputer",
        "MeanImputer",
        "Normaliser",
        "SVDImputer",
        "ScaleTransform",
        "Standardiser",
    ],
    "modules": ["HierarchicalModules", "KMeansModules", "SparseCoding", "SparseCodingImputer"],
    "selection": ["FeatureSelector"],
    "learners": [
        "ConsensusModel",
        "ElasticNetModel",
        "LinearSVMModel",
        "PLSDAModel",
        "PanelModel",
        "RBFSVMModel",
        "RidgeModel",
        "UndersamplingEnsemble",
    ],
    "recipes": ["SignatureClassifier", "SignatureRegressor", "SignatureSurvival"],
    "evaluation": ["evaluate"],
    "markers.signature": ["signature_of"],
    "storage.model_file": ["load_model", "save_model"],
    "commands.studies": ["compare", "load_results", "run"],
    "commands.predict": ["predict"],
    "execution.events": ["Cancelled"],
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'omisig' has no attribute {name!r}")
    return getattr(import_module(f"omisig.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
