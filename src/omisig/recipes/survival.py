"""The whole recipe as one estimator of the time to an event."""

from typing import Any

import numpy as np

from omisig.core.arrays import Floats
from omisig.estimators.inputs import survival_of
from omisig.operations.answers import Risk
from omisig.outcomes import Outcome
from omisig.recipes.whole import SignatureModel


class SignatureSurvival(SignatureModel):
    """From a raw table to a risk. The parameters are as for `SignatureClassifier`.

    y is as in scikit-survival: a structured array of whether the event happened, and the time.
    """

    def _outcome(self, y: Any, n_samples: int) -> Outcome:
        return survival_of(y, n_samples)

    def predict(self, X: Any) -> Floats:
        """The log of the hazard, relative to a typical training sample's. Higher is riskier."""
        scores = self._scores(X)
        return self.predictor_.calibration.evidence(scores)

    def predict_risk(self, X: Any, time: float) -> Floats:
        """The probability of the event by that time."""
        scores, risk = self._scores(X), self.predictor_.calibration
        assert isinstance(risk, Risk)
        return risk.up_to(scores, time)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C."""
        scores = self.predict(X)[None]
        return float(survival_of(y, scores.size).measure(scores, np.ones(scores.shape))[0, 0])
