"""The models. As scikit-learn estimators they take two classes, and in a recipe any outcome."""

from omisig.learners.classic import (
    ElasticNetModel,
    LinearSVMModel,
    PLSDAModel,
    RBFSVMModel,
    RidgeModel,
)
from omisig.learners.consensus import ConsensusModel
from omisig.learners.ensemble import UndersamplingEnsemble
from omisig.learners.panel import PanelModel

__all__ = [
    "ConsensusModel",
    "ElasticNetModel",
    "LinearSVMModel",
    "PLSDAModel",
    "PanelModel",
    "RBFSVMModel",
    "RidgeModel",
    "UndersamplingEnsemble",
]
