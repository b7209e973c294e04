"""Remove the part of each feature that covariates explain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit, logit

from omisig.core.arrays import Floats, Integers, Mask, fill_gaps
from omisig.core.matrix import Matrix
from omisig.core.regression import least_squares
from omisig.estimators.base import SupervisedStep
from omisig.estimators.inputs import case_mask
from omisig.operations import UNCHANGED, Operation
from omisig.operations.covariates import CovariateTerms, SubtractCovariates
from omisig.outcomes import Outcome, as_two_groups
from omisig.settings import AdjustOn, checked

_EM_STEPS = 10


class ConfounderCorrection(SupervisedStep):
    """Subtract each feature's least-squares dependence on covariates.

    Values tied at a feature's training minimum are a detection floor. They are neither fitted nor
    corrected, since a constant minus a slope times the covariate would be a copy of the covariate.

    Parameters
    ----------
    covariates
        Columns of X, numeric or categorical. They are left out of the output.
    fit_on
        "groups": slopes are fitted within the two classes of y, and shrunk towards zero as far as
        they could be noise. "all": on all training samples together, which also removes what the
        groups' difference has in common with a covariate. "controls": on the controls alone.
    case
        The cases' label in y. "controls" needs it, unless that is True or 1.
    """

    def __init__(
        self, covariates: Sequence[str] = (), fit_on: AdjustOn = "all", case: Any = None
    ) -> None:
        self.covariates = covariates
        self.fit_on = fit_on
        self.case = case

    def _cases(self, y: Any, n_samples: int) -> Mask:
        if self.fit_on == "controls" and self.covariate_names:
            return case_mask(y, n_samples, self.case)
        return super()._cases(y, n_samples)

    @property
    def covariate_names(self) -> Sequence[str]:
        return [self.covariates] if isinstance(self.covariates, str) else self.covariates

    @property
    def uses_labels(self) -> bool:
        return self.fit_on != "all"

    def learn_from(self, prepared: Matrix, outcome: Outcome | None) -> Operation:
        checked(AdjustOn, self.fit_on, "fit_on")
        if not self.covariate_names:
            return UNCHANGED
        data, floors = prepared, np.nan_to_num(prepared.tied_minimum, nan=-np.inf)
        if self.fit_on == "controls":
            data = data.take(np.flatnonzero(~as_two_groups(outcome).is_case))
        covariates = {name: data.covariates[name] for name in self.covariate_names}
        own_terms = CovariateTerms.of(covariates)
        detected = np.where(data.values <= floors, np.nan, data.values)
        means: list[np.ndarray] = [np.ones(len(detected))]
        if self.fit_on == "groups":
            assert outcome is not None
            means = list(outcome.terms.T)
        terms = np.column_stack([*means, own_terms(covariates)])
        fit = least_squares(terms, detected)
        # With so few cells the fit would be exact, and its slopes arbitrary.
        slopes = np.where(fit.freedom < 2, 0.0, fit.coefficients[len(means) :])
        if self.fit_on == "groups":
            residuals = fill_gaps(detected - terms @ fit.coefficients)
            variance = (residuals**2).sum(axis=0) / fit.freedom.clip(1)
            observed_share = np.isfinite(detected).mean(axis=0)
            for own in own_terms.slices:
                place = np.arange(len(means), terms.shape[1])[own]
                evidence = _f_statistics(terms, place, slopes[own], variance) * observed_share
                slopes[own] *= _share_that_is_real(evidence)
        return SubtractCovariates(own_terms, slopes, floors)

    def outcome_after(self, prepared: Matrix, outcome: Outcome) -> Outcome:
        if self.fit_on == "groups" or not outcome.has_groups:
            return outcome
        # The papers train on the corrected values as they are, without weights.
        return outcome.balanced_for(outcome.confounders.without_covariates)


def _f_statistics(terms: Floats, place: Integers, slopes: Floats, variance: Floats) -> Floats:
    """For each feature, of the terms at `place` given the others."""
    own, others = terms[:, place], np.delete(terms, place, axis=1)
    unique = own - others @ np.linalg.lstsq(others, own)[0]
    rank = max(np.linalg.matrix_rank(unique, tol=1e-6), 1)
    return (slopes * (unique.T @ unique @ slopes)).sum(axis=0) / rank / np.maximum(variance, 1e-300)


def _share_that_is_real(evidence: Floats) -> Floats:
    """Of each slope, from its F statistic.

    A feature is untouched or has a normally distributed slope. How many have one, and how large,
    is taken from all features together (empirical Bayes), so an idle covariate changes nothing.
    """
    evidence = np.minimum(evidence, 1e6)
    touched, inflation = 0.3, max(3 * float(evidence.mean()), 4.0)
    for _ in range(_EM_STEPS):
        log_odds = logit(touched) + (evidence * (1 - 1 / inflation) - np.log(inflation)) / 2
        chance = expit(log_odds)
        touched = (chance.sum() + 0.5) / (len(chance) + 1)
        inflation = max((chance @ evidence + 4) / (chance.sum() + 1), 2.0)
    return chance * (1 - 1 / inflation)
