"""What each command found, as typed, frozen values."""

from omisig.results.prediction import Prediction
from omisig.results.studies import ComparisonResults, ModelResults, Results, RunResults

__all__ = ["ComparisonResults", "ModelResults", "Prediction", "Results", "RunResults"]
