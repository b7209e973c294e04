"""The whole recipe as one scikit-learn regressor."""

from typing import Any

from sklearn.base import RegressorMixin

from omisig.core.arrays import Floats
from omisig.estimators.inputs import numbers_of
from omisig.outcomes import Continuous, Outcome
from omisig.recipes.whole import SignatureModel


class SignatureRegressor(RegressorMixin, SignatureModel):
    """From a raw table to a number. The parameters are as for `SignatureClassifier`."""

    def _outcome(self, y: Any, n_samples: int) -> Outcome:
        return Continuous(numbers_of(y, n_samples))

    def predict(self, X: Any) -> Floats:
        return self._scores(X)

    def predict_interval(self, X: Any) -> Floats:
        """Samples by the two ends of an interval that holds the true value 95% of the time."""
        return self.predictor_.calibration(self._scores(X))[:, 1:]
