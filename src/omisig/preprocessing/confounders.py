"""Remove the part of each feature that covariates explain."""

from collections.abc import Sequence

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.core.regression import Design, least_squares
from omisig.settings import AdjustOn, checked


class ConfounderCorrection(Step):
    """Subtract each feature's least-squares dependence on covariates.

    Values tied at a feature's training minimum are a detection floor. They are neither fitted nor
    corrected, since a constant minus a slope times the covariate would be a copy of the covariate.

    Parameters
    ----------
    covariates
        Columns of X, numeric or categorical. They are left out of the output.
    fit_on
        "all" training samples, or the "controls" (the first class of y) alone. With the latter, a
        covariate that differs between the groups turns slope errors into a false signal.
    """

    def __init__(self, covariates: Sequence[str] = (), fit_on: AdjustOn = "all") -> None:
        self.covariates = covariates
        self.fit_on = fit_on

    @property
    def covariate_names(self) -> Sequence[str]:
        return [self.covariates] if isinstance(self.covariates, str) else self.covariates

    @property
    def uses_labels(self) -> bool:
        return self.fit_on == "controls"

    def learn(self, data: Matrix, is_case: Mask) -> None:
        checked(AdjustOn, self.fit_on, "fit_on")
        if not self.covariate_names:
            return
        at_minimum = data.values == data.summary.minimum
        self.floor_ = np.where(at_minimum.sum(axis=0) > 1, data.summary.minimum, -np.inf)
        if self.uses_labels:
            data = data.take(np.flatnonzero(~is_case))
        self.design_ = Design({name: data.covariates[name] for name in self.covariate_names})
        detected = np.where(data.values <= self.floor_, np.nan, data.values)
        terms = np.column_stack([np.ones(len(detected)), self.design_(data.covariates)])
        fit = least_squares(terms, detected)
        # With so few cells the fit would be exact, and its slopes arbitrary.
        self.slopes_ = np.where(fit.freedom < 2, 0.0, fit.coefficients[1:])

    def apply(self, data: Matrix) -> Matrix:
        if not self.covariate_names:
            return data
        explained = self.design_(data.covariates) @ self.slopes_
        explained[data.values <= self.floor_] = 0
        return data.with_values(data.values - explained)
