"""The usual classifiers, each tuned by cross-validation within the training samples.

All weigh the two groups equally, and expect standardised features.
"""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.svm import SVC

from omisig.core.arrays import Floats, Mask
from omisig.core.auc import roc_aucs
from omisig.core.estimator import Learner
from omisig.core.matrix import Matrix
from omisig.core.splits import inner_folds
from omisig.errors import InputError
from omisig.learners.scorers import KernelScore, LinearScore, balanced_weights, likeness
from omisig.selection.logistic import TOLERANCE, logistic_paths

Scorer = Callable[[Floats], Floats]
SVM_LIMIT = 10_000


class Tuned(Learner):
    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def path(self, values: Floats, is_case: Mask, shares: Floats) -> Sequence[Scorer]:
        """One fit per setting, the most regularised first. `shares` weighs the samples."""
        raise NotImplementedError

    def learn(self, data: Matrix, is_case: Mask) -> None:
        shares = data.training_weights(is_case)
        fits = self.path(data.values, is_case, shares)
        folds = inner_folds(is_case, data.subjects, np.random.default_rng(self.random_state))
        scores = np.zeros((len(fits), len(is_case)))
        for fold in folds:
            inner = self.path(data.values[~fold], is_case[~fold], shares[~fold])
            scores[:, fold] = [fit(data.values[fold]) for fit in inner]
        self.setting_ = int(roc_aucs(is_case, scores, shares * folds).sum(axis=1).argmax())
        self.scorer_ = fits[self.setting_]
        # With unequal groups, new samples' scores lean towards the larger one.
        self.offset_ = float(balanced_weights(is_case, shares) @ scores[self.setting_])
        self._held_out = scores[self.setting_] - self.offset_

    def scores(self, data: Matrix) -> Floats:
        return self.scorer_(data.values) - self.offset_

    def held_out_scores(self, data: Matrix, is_case: Mask) -> Floats:
        return self._held_out


def balanced_problem(
    values: Floats, is_case: Mask, shares: Floats
) -> tuple[Floats, Floats, Floats]:
    """Centred and weighted rows and targets, for least squares on labels of ±1; and the centre."""
    weights = balanced_weights(is_case, shares)
    centre, roots = weights @ values, np.sqrt(weights)
    return (values - centre) * roots[:, None], (2.0 * is_case - 1) * roots, centre


class RidgeModel(Tuned):
    """Ridge regression on the labels."""

    PENALTIES = np.geomspace(30, 0.003, 9)
    """Relative to the mean variance per direction that the samples span."""

    def path(self, values: Floats, is_case: Mask, shares: Floats) -> Sequence[Scorer]:
        rows, target, centre = balanced_problem(values, is_case, shares)
        wide = rows.shape[1] > rows.shape[0]
        variances, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
        ridges = self.PENALTIES[:, None] * max(variances.mean(), 1e-12)
        solved = ((target if wide else target @ rows) @ axes / (variances + ridges)) @ axes.T
        return [LinearScore(one, -centre @ one) for one in (solved @ rows if wide else solved)]


class ElasticNetModel(Tuned):
    """Logistic regression with equal shares of L1 and L2 penalty."""

    PENALTIES = np.geomspace(0.8, 0.02, 8)

    def path(self, values: Floats, is_case: Mask, shares: Floats) -> Sequence[Scorer]:
        everyone = np.arange(len(is_case))[None]
        fits = logistic_paths(values, is_case, shares, everyone, self.PENALTIES, 1.0, TOLERANCE)[1]
        return [LinearScore(fit[:-1], fit[-1]) for fit in fits]


class PLSDAModel(Tuned):
    """Partial least squares discriminant analysis, with one to six components."""

    def path(self, values: Floats, is_case: Mask, shares: Floats) -> Sequence[Scorer]:
        rows, target, centre = balanced_problem(values, is_case, shares)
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
    gram: Callable[[], Floats], is_case: Mask, shares: Floats, costs: Sequence[float]
) -> list[SVC]:
    if len(is_case) > SVM_LIMIT:
        raise InputError(
            f"A single SVM needs a matrix of all pairs of samples, so it takes at most "
            f"{SVM_LIMIT:,}, not {len(is_case):,}. Use the consensus or ridge model."
        )
    kernel, weights = gram(), len(is_case) * balanced_weights(is_case, shares)
    return [SVC(C=C, kernel="precomputed").fit(kernel, is_case, weights) for C in costs]


class LinearSVMModel(Tuned):
    """A linear support vector machine with the hinge loss."""

    def path(self, values: Floats, is_case: Mask, shares: Floats) -> Sequence[Scorer]:
        spread = max(float(values.var(axis=0).sum()), 1e-12)
        centre = values.mean(axis=0)
        rows = (values - centre) / np.sqrt(spread)
        fits = []
        for svm in _fit_svms(lambda: rows @ rows.T, is_case, shares, (0.1, 0.3, 1, 3, 10, 30)):
            weights = svm.dual_coef_[0] @ rows[svm.support_] / np.sqrt(spread)
            fits.append(LinearScore(weights, svm.intercept_[0] - centre @ weights))
        return fits


class RBFSVMModel(Tuned):
    """A support vector machine with a Gaussian kernel."""

    def path(self, values: Floats, is_case: Mask, shares: Floats) -> Sequence[Scorer]:
        spread, fits = max(float(values.var(axis=0).sum()), 1e-12), []
        for sharpness in (0.25, 1):
            stretch = np.array([np.sqrt(sharpness / spread)])
            rows = values * stretch

            def kernel(rows: Floats = rows) -> Floats:
                return likeness(rows, rows)

            # The fits share one copy of the samples, with a zero for those that are no support.
            for svm in _fit_svms(kernel, is_case, shares, (0.3, 1, 3, 10, 30)):
                coefficients = np.zeros(len(rows))
                coefficients[svm.support_] = svm.dual_coef_[0]
                fits.append(KernelScore(None, stretch, rows, coefficients, svm.intercept_[0]))
        return fits
