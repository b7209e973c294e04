"""The usual classifiers, each tuned by cross-validation within the training samples.

All weigh the two groups equally, and expect standardised features.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from omisig.core.arrays import Floats
from omisig.core.distances import likeness
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.estimators.base import Learner
from omisig.operations import Scorer
from omisig.operations.scorers import Centred, KernelScore, LinearScore
from omisig.outcomes import Outcome, as_two_groups
from omisig.selection.logistic import elastic_net

SVM_LIMIT = 10_000


class Tuned(Learner):
    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def path(self, values: Floats, outcome: Outcome, shares: Floats) -> Sequence[Scorer]:
        """One fit per setting, the most regularised first. `shares` weighs the samples."""
        raise NotImplementedError

    def learn(self, prepared: Matrix, outcome: Outcome) -> Scorer:
        values, shares = prepared.values, outcome.training_weights
        fits = self.path(values, outcome, shares)
        folds = outcome.inner_folds(np.random.default_rng(self.random_state))
        scores = np.zeros((len(fits), len(outcome)))
        for fold in folds:
            inner = self.path(values[~fold], outcome.take(np.flatnonzero(~fold)), shares[~fold])
            scores[:, fold] = [fit(values[fold]) for fit in inner]
        self.setting_ = int(outcome.merit(scores, folds).argmax())
        # With unequal groups, new samples' scores lean towards the larger one.
        centre = float(outcome.evenly(shares) @ scores[self.setting_])
        self._held_out = scores[self.setting_] - centre
        return Centred(fits[self.setting_], centre)

    def held_out_scores(self, prepared: Matrix, outcome: Outcome) -> Floats:
        return self._held_out


def balanced_problem(
    values: Floats, outcome: Outcome, shares: Floats
) -> tuple[Floats, Floats, Floats]:
    """Centred and weighted rows and targets, for least squares; and the centre."""
    weights = outcome.evenly(shares)
    centre, roots = weights @ values, np.sqrt(weights)
    return (values - centre) * roots[:, None], (outcome.target.T * roots).T, centre


class RidgeModel(Tuned):
    """Ridge regression on the labels."""

    PENALTIES = np.geomspace(30, 0.003, 9)
    """Relative to the mean variance per direction that the samples span."""

    def path(self, values: Floats, outcome: Outcome, shares: Floats) -> Sequence[Scorer]:
        rows, target, centre = balanced_problem(values, outcome, shares)
        wide = rows.shape[1] > rows.shape[0]
        variances, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
        ridges = self.PENALTIES[:, None] * max(variances.mean(), 1e-12)
        solved = ((target if wide else target @ rows) @ axes / (variances + ridges)) @ axes.T
        return [LinearScore(one, -centre @ one) for one in (solved @ rows if wide else solved)]


class ElasticNetModel(Tuned):
    """Logistic regression with equal shares of L1 and L2 penalty."""

    PENALTIES = np.geomspace(0.8, 0.02, 8)

    def path(self, values: Floats, outcome: Outcome, shares: Floats) -> Sequence[Scorer]:
        fits = elastic_net(values, outcome, shares, self.PENALTIES, 1.0)
        return [LinearScore(fit[:-1], fit[-1]) for fit in fits]


class PLSDAModel(Tuned):
    """Partial least squares discriminant analysis, with one to six components."""

    def path(self, values: Floats, outcome: Outcome, shares: Floats) -> Sequence[Scorer]:
        rows, target, centre = balanced_problem(values, outcome, shares)
        # With one response, PLS is the conjugate gradient method on the normal equations.
        direction = gradient = target @ rows
        weights, fits = np.zeros(len(centre)), []
        for _ in range(6):
            component, size = rows @ direction, gradient @ gradient
            if size > 1e-18:
                step = size / (component @ component)
                weights, gradient = weights + step * direction, gradient - step * (component @ rows)
                direction = gradient + (gradient @ gradient) / size * direction
            fits.append(LinearScore(weights, float(-centre @ weights)))
        return fits


def _fit_svms(
    gram: Callable[[], Floats], outcome: Outcome, shares: Floats, costs: Sequence[float]
) -> list[Any]:
    from sklearn.svm import SVC  # Slow to load, and few runs need it.

    is_case = as_two_groups(outcome).is_case
    if len(is_case) > SVM_LIMIT:
        raise InputError(
            f"A single SVM needs a matrix of all pairs of samples, so it takes at most "
            f"{SVM_LIMIT:,}, not {len(is_case):,}. Use the consensus or ridge model."
        )
    kernel, weights = gram(), len(is_case) * outcome.evenly(shares)
    return [SVC(C=C, kernel="precomputed").fit(kernel, is_case, weights) for C in costs]


class LinearSVMModel(Tuned):
    """A linear support vector machine with the hinge loss."""

    def path(self, values: Floats, outcome: Outcome, shares: Floats) -> Sequence[Scorer]:
        spread = max(float(values.var(axis=0).sum()), 1e-12)
        centre = values.mean(axis=0)
        rows = (values - centre) / np.sqrt(spread)
        fits = []
        for svm in _fit_svms(lambda: rows @ rows.T, outcome, shares, (0.1, 0.3, 1, 3, 10, 30)):
            weights = svm.dual_coef_[0] @ rows[svm.support_] / np.sqrt(spread)
            fits.append(LinearScore(weights, svm.intercept_[0] - centre @ weights))
        return fits


class RBFSVMModel(Tuned):
    """A support vector machine with a Gaussian kernel."""

    def path(self, values: Floats, outcome: Outcome, shares: Floats) -> Sequence[Scorer]:
        spread, fits = max(float(values.var(axis=0).sum()), 1e-12), []
        for sharpness in (0.25, 1):
            stretch = np.array([np.sqrt(sharpness / spread)])
            rows = values * stretch

            def kernel(rows: Floats = rows) -> Floats:
                return likeness(rows, rows)

            # The fits share one copy of the samples, with a zero for those that are no support.
            for svm in _fit_svms(kernel, outcome, shares, (0.3, 1, 3, 10, 30)):
                coefficients = np.zeros(len(rows))
                coefficients[svm.support_] = svm.dual_coef_[0]
                fits.append(KernelScore(None, stretch, rows, coefficients, svm.intercept_[0]))
        return fits
