"""What each command found, as typed, frozen values."""

from omisig.results.prediction import Prediction
from omisig.results.studies import ComparisonResults, Results, RunResults

__all__ = ["ComparisonResults", "Prediction", "Results", "RunResults"]
