"""The five unlike learners behind the consensus, fitted to one block of features.

Each looks for another kind of signal, in a view of the table that suits it. None is tuned: the
blend's weights do that job, from each learner's held-out scores.
"""

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask, fill_gaps, summarise
from omisig.core.matrix import Matrix
from omisig.core.splits import inner_folds
from omisig.learners.ensemble import UndersamplingEnsemble
from omisig.learners.kernel_ridge import gaussian_kernel, solve_kernel_ridge
from omisig.learners.scorers import KernelScore, LinearScore, balanced_weights
from omisig.selection.logistic import TOLERANCE, logistic_paths

LEARNERS = ("all features", "strong features", "changed spread", "few features", "ensemble")
_WINSORISE_AT = 2.0
# Learners that weigh features by their association leave out all but this many.
_SCREEN = 2000
_LASSO_PATH, _LASSO_RIDGE = np.array([0.5, 0.25, 0.12]), 0.1
_FEWEST_FOR_A_LEVEL = 20
_MANY_SAMPLES = 400
_GINI_UP_TO = 5000


class Views:
    """Four complete, standardised versions of a table. Nothing here sees a label.

    typical: gaps at the mean. low: gaps below the minimum, as if not detected. squared: typical's
    squares. levelled: low, less each sample's median, which takes out dilution and loading.
    """

    def __init__(self, data: Matrix) -> None:
        summary = data.summary
        self.mean, self.sd = summary.mean, summary.divisor
        log_sd = self.sd * (1 if data.spread is None else data.spread)
        lowest = np.where(summary.observed > 0, (summary.minimum - self.mean) / self.sd, 0)
        self.below = np.maximum(lowest - np.minimum(1 / log_sd, 1), -_WINSORISE_AT)
        self.pareto = np.sqrt(log_sd / np.median(log_sd)).clip(0.3, 3)
        self.scaling: dict[str, list[Floats]] = {}

    def __call__(self, data: Matrix) -> dict[str, Matrix]:
        """The first call, on the training samples, fixes each view's scaling."""
        clipped = ((data.values - self.mean) / self.sd).clip(-_WINSORISE_AT, _WINSORISE_AT)
        typical = self._scaled("typical", fill_gaps(clipped))
        low = self._scaled("low", fill_gaps(clipped, self.below))
        del clipped
        levelled = low * self.pareto
        if levelled.shape[1] >= _FEWEST_FOR_A_LEVEL:
            levelled -= np.median(levelled, axis=1, keepdims=True)
        views = {
            "typical": typical,
            "low": low,
            "squared": self._scaled("squared", typical**2),
            "levelled": self._scaled("levelled", levelled),
        }
        return {name: data.with_features(values) for name, values in views.items()}

    def _scaled(self, name: str, values: Floats) -> Floats:
        if name not in self.scaling:
            summary = summarise(values)
            self.scaling[name] = [summary.mean, np.where(summary.sd > 1e-8, summary.sd, 1.0)]
        mean, sd = self.scaling[name]
        values -= mean
        values /= sd
        return values


class Committee:
    def __init__(self, data: Matrix, is_case: Mask, seed: int) -> None:
        self.views, views = data.remember("views", lambda: _learn_views(data))
        n_folds = 5 if len(is_case) <= _MANY_SAMPLES else 3
        folds = inner_folds(is_case, data.subjects, np.random.default_rng(seed), n_folds)
        # The last fit holds no one out, and is the one that is kept.
        training = ~np.vstack([folds, np.zeros(len(is_case), bool)])
        weights = balanced_weights(is_case, training * data.training_weights(is_case))
        typical, levelled = views["typical"], views["levelled"]
        self.dense, dense = _dense(typical, is_case, weights)
        self.strong, strong = _emphasised(views["low"].values, is_case, weights, power=1)
        self.spread, spread = _emphasised(views["squared"].values, is_case, weights, power=2)
        self.sparse, sparse = _sparse(typical.values, is_case, weights)
        self.ensemble = UndersamplingEnsemble(
            selector="gini" if data.values.shape[1] <= _GINI_UP_TO else "fisher",
            vote="weighted",
            keep=30,
            n_trees=25,
            random_state=seed,
        )
        self.ensemble.learn(levelled, is_case)
        self._held_out = np.column_stack(
            [
                *((by_fit[:-1] * folds).sum(axis=0) for by_fit in (dense, strong, spread, sparse)),
                self.ensemble.held_out_scores(levelled, is_case),
            ]
        )

    def held_out_scores(self) -> Floats:
        """Training samples by LEARNERS."""
        return self._held_out

    def scores(self, data: Matrix) -> Floats:
        """Samples by LEARNERS."""
        views = data.remember("applied views", lambda: self.views(data), key=self.views)
        typical = views["typical"].values
        dense = self.dense
        likeness = data.remember("likeness", lambda: dense.kernel(typical), key=self.views)
        return np.column_stack(
            [
                likeness @ dense.coefficients + dense.intercept,
                self.strong(views["low"].values),
                self.spread(views["squared"].values),
                self.sparse(typical),
                self.ensemble.scores(views["levelled"]),
            ]
        )


def _learn_views(data: Matrix) -> tuple[Views, dict[str, Matrix]]:
    views = Views(data)
    return views, views(data)


# Each learner below is fitted once per row of `weights`. It returns the last fit, and every fit's
# scores for all samples.


def _kernel_problem(is_case: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """Targets of ±1 and even weights, or else targets that carry what is uneven in the weights.

    A kernel fit passes close to every sample, however light, so it would still learn a confounder.
    """
    even = balanced_weights(is_case, 1.0 * (weights > 0))
    return (2.0 * is_case - 1) * weights / np.maximum(even, 1e-300), even


def _dense(data: Matrix, is_case: Mask, weights: Floats) -> tuple[KernelScore, Floats]:
    gram, support, stretch = data.remember(
        "kernel", lambda: gaussian_kernel(data.values, np.ones(data.values.shape[1]))
    )
    fits = [solve_kernel_ridge(gram, support, *_kernel_problem(is_case, row)) for row in weights]
    coefficients, intercepts = map(np.array, zip(*fits, strict=True))
    scores = coefficients @ gram.T + intercepts[:, None]
    return KernelScore(None, stretch, support, *fits[-1]), scores


def _associations(values: Floats, is_case: Mask, weights: Floats) -> tuple[Floats, Integers]:
    """Fits by features: |t| up to a factor, for standardised values; and the features to keep."""
    difference = 2 * (weights * (2.0 * is_case - 1)) @ values
    explained = np.minimum(difference**2 * is_case.var(), 0.9)
    strength = np.sqrt(explained / (1 - explained))
    if values.shape[1] <= _SCREEN:
        return strength, np.tile(np.arange(values.shape[1]), (len(weights), 1))
    return strength, np.sort(np.argpartition(-strength, _SCREEN, axis=1)[:, :_SCREEN], axis=1)


def _emphasised(
    values: Floats, is_case: Mask, weights: Floats, power: int
) -> tuple[KernelScore, Floats]:
    scores = []
    for row, strength, kept in zip(weights, *_associations(values, is_case, weights), strict=True):
        gram, support, stretch = gaussian_kernel(_columns(values, kept), strength[kept] ** power)
        coefficients, intercept = solve_kernel_ridge(gram, support, *_kernel_problem(is_case, row))
        scores.append(gram @ coefficients + intercept)
    return KernelScore(kept, stretch, support, coefficients, intercept), np.array(scores)


def _sparse(values: Floats, is_case: Mask, weights: Floats) -> tuple[LinearScore, Floats]:
    scores = []
    for row, strength, kept in zip(weights, *_associations(values, is_case, weights), strict=True):
        rows, columns = np.flatnonzero(row), _columns(values, kept)
        # With many samples, the penalty need not be above the noise in a correlation.
        path = _LASSO_PATH * min(
            1, 1 / (np.sqrt(len(rows)) * strength.max() * _LASSO_PATH[-1] + 1e-9)
        )
        fit = logistic_paths(columns, is_case, row, rows[None], path, _LASSO_RIDGE, TOLERANCE)[
            1, -1
        ]
        scores.append(columns @ fit[:-1] + fit[-1])
    coefficients = np.zeros(values.shape[1])
    coefficients[kept] = fit[:-1]
    return LinearScore(coefficients, fit[-1]), np.array(scores)


def _columns(values: Floats, kept: Integers) -> Floats:
    return values if len(kept) == values.shape[1] else np.take(values, kept, axis=1)
