"""The unlike learners behind the consensus, fitted to one block of features.

Each looks for another kind of signal, in a view of the table that suits it. None is tuned: the
blend's weights do that job, from each learner's held-out scores.
"""

import numpy as np

from omisig.core.arrays import Floats, Integers, summarise
from omisig.core.matrix import Matrix
from omisig.learners.ensemble import UndersamplingEnsemble, Workspace
from omisig.learners.kernel_ridge import Kernels, Problems, gaussian_kernels, solve_kernel_ridges
from omisig.learners.linear_ridge import Components
from omisig.operations import Scorer
from omisig.operations.blend import Committee, Viewed, Views, make_views
from omisig.operations.scorers import KernelScore, LinearScore
from omisig.outcomes import Outcome, TwoGroups
from omisig.selection.logistic import elastic_net

_RIDGES = {"broad trend": 5.0, "middling trend": 1.0, "fine trend": 0.1}
LEARNERS = (
    "likeness in all features",
    "likeness in the strong features",
    "how extreme the values are",
    "a few features",
    *_RIDGES,
    "ensemble",
)
_WINSORISE_AT = 2.0
# Learners that weigh features by their association leave out all but this many.
_SCREEN = 250
# Kernels are made for several fits at once, as far as they stay in the processor's cache.
_CELLS_AT_ONCE = 1 << 19
_LASSO_PATH, _LASSO_RIDGE = np.array([0.5, 0.25, 0.12]), 0.1
_FEWEST_FOR_A_LEVEL = 20
_MANY_SAMPLES = 400


def learn_views(data: Matrix) -> tuple[Views, Viewed]:
    summary = data.summary
    mean, sd = summary.mean, summary.divisor
    log_sd = sd * (1 if data.spread is None else data.spread)
    lowest = np.where(summary.observed > 0, (summary.minimum - mean) / sd, 0)
    below = np.maximum(lowest - np.minimum(1 / log_sd, 1), -_WINSORISE_AT)
    pareto, levels = (
        np.sqrt(log_sd / np.median(log_sd)).clip(0.3, 3),
        len(sd) >= _FEWEST_FOR_A_LEVEL,
    )
    centres, spreads = np.empty((2, len(Viewed._fields), len(sd)))

    def scaled(number: int, view: Floats) -> Floats:
        own = summarise(view)
        centres[number], spreads[number] = own.mean, np.where(own.sd > 1e-8, own.sd, 1.0)
        view -= centres[number]
        view /= spreads[number]
        return view

    clipped = ((data.values - mean) / sd).clip(-_WINSORISE_AT, _WINSORISE_AT)
    viewed = make_views(clipped, below, pareto, levels, scaled)
    return Views(mean, sd, _WINSORISE_AT, below, pareto, levels, centres, spreads), viewed


class PreparedBlock:
    """What a committee needs of a block whatever the labels."""

    def __init__(self, data: Matrix, columns: Integers | None) -> None:
        self.columns, (self.views, self.viewed) = columns, learn_views(data)
        everything = np.arange(data.values.shape[1])[None]
        self.kernel = gaussian_kernels(self.viewed.typical, everything, np.ones(everything.shape))
        self.components = Components(self.viewed.low, self.views.emphasis)
        self.workspace = Workspace(Matrix(self.viewed.levelled))


def fit_committee(block: PreparedBlock, outcome: Outcome, seed: int) -> tuple[Committee, Floats]:
    """Also the held-out scores, as training samples by LEARNERS."""
    n_folds = 5 if len(outcome) <= _MANY_SAMPLES else 3
    folds = outcome.inner_folds(np.random.default_rng(seed), n_folds)
    # The last fit holds no one out, and is the one that is kept.
    training = ~np.vstack([folds, np.zeros(len(outcome), bool)])
    weights, viewed = outcome.evenly(training * outcome.training_weights), block.viewed
    problems = _kernel_problems(outcome, weights)
    fits: list[tuple[Scorer, Floats]] = [
        _dense(block.kernel, problems),
        _emphasised(viewed.low, outcome, weights, problems, power=1),
        _emphasised(viewed.squared, outcome, weights, problems, power=2),
        _sparse(viewed.typical, outcome, weights),
        *_linear(block.components, outcome, weights),
    ]
    ensemble = UndersamplingEnsemble(
        selector="fisher",
        vote="weighted",
        keep=30,
        n_members=6,
        n_trees=16,
        random_state=seed,
    )
    groups = (
        outcome if isinstance(outcome, TwoGroups) else TwoGroups(outcome.is_upper, outcome.subjects)
    )
    ballot, of_ensemble = ensemble.learn_by_folds(block.workspace, groups, n_folds)
    held_out = [(scores[:-1] * folds).sum(axis=0) for _, scores in fits]
    held_out.append(of_ensemble)
    scorers = [scorer for scorer, _ in fits]
    inputs = ("typical", "low", "squared", "typical", *["low"] * len(_RIDGES), "levelled")
    return Committee(block.columns, block.views, (*scorers, ballot), inputs), np.column_stack(
        held_out
    )


def _kernel_problems(outcome: Outcome, weights: Floats) -> Problems:
    """Targets of ±1 and even weights, or else targets that carry what is uneven in the weights.

    A kernel fit passes close to every sample, however light, so it would still learn a confounder.
    """
    even = outcome.evenly(1.0 * (weights > 0))
    return Problems(outcome.target * weights / np.maximum(even, 1e-300), even)


# Each learner below is fitted once per row of `weights`. It returns the last fit, and every fit's
# scores for all samples.


def _dense(kernel: Kernels, problems: Problems) -> tuple[KernelScore, Floats]:
    coefficients, intercepts, scores = solve_kernel_ridges(kernel, problems)
    return KernelScore(None, *kernel.last, coefficients[-1], intercepts[-1]), scores


def _linear(
    components: Components, outcome: Outcome, weights: Floats
) -> list[tuple[LinearScore, Floats]]:
    """The targets carry the weights, so that all fits and permutations share the components."""
    training, penalties = weights > 0, np.array(list(_RIDGES.values()))
    targets = outcome.target * weights * training.sum(axis=1, keepdims=True)
    coefficients = components.fit(targets, training, penalties)
    scores = coefficients @ components.scores.T
    centres = (scores * weights).sum(axis=2, keepdims=True)
    scorers = map(
        LinearScore, components.in_features(coefficients[:, -1]), -centres[:, -1, 0], strict=False
    )
    return list(zip(scorers, scores - centres, strict=True))


def _strongest(values: Floats, outcome: Outcome, weights: Floats) -> tuple[Integers, Floats]:
    """For each fit: the strongest features, and their |t| up to a factor. `values` are standardised."""
    target = outcome.target
    moments = ((weights * target) @ values) ** 2
    if values.shape[1] <= _SCREEN:
        kept = np.tile(np.arange(values.shape[1]), (len(weights), 1))
    else:
        kept = np.sort(np.argpartition(moments, -_SCREEN, axis=1)[:, -_SCREEN:], axis=1)
        moments = np.take_along_axis(moments, kept, axis=1)
    explained = np.minimum(moments * target.var(), 0.9)
    return kept, np.sqrt(explained / (1 - explained))


def _emphasised(
    values: Floats, outcome: Outcome, weights: Floats, problems: Problems, power: int
) -> tuple[KernelScore, Floats]:
    kept, strength = _strongest(values, outcome, weights)
    step = max(1, _CELLS_AT_ONCE // (len(values) * max(len(values), kept.shape[1])))
    scores = np.empty(weights.shape)
    for start in range(0, len(weights), step):
        part = slice(start, start + step)
        kernels = gaussian_kernels(values, kept[part], strength[part] ** power)
        own = Problems(problems.targets[part], problems.weights[part])
        coefficients, intercepts, scores[part] = solve_kernel_ridges(kernels, own)
    return KernelScore(kept[-1], *kernels.last, coefficients[-1], intercepts[-1]), scores


def _sparse(values: Floats, outcome: Outcome, weights: Floats) -> tuple[LinearScore, Floats]:
    scores = []
    for row, kept, strength in zip(weights, *_strongest(values, outcome, weights), strict=True):
        rows, columns = np.flatnonzero(row), _columns(values, kept)
        # With many samples, the penalty need not be above the noise in a correlation.
        path = _LASSO_PATH * min(
            1, 1 / (np.sqrt(len(rows)) * strength.max() * _LASSO_PATH[-1] + 1e-9)
        )
        fit = elastic_net(columns, outcome, row, path, _LASSO_RIDGE)[-1]
        scores.append(columns @ fit[:-1] + fit[-1])
    coefficients = np.zeros(values.shape[1])
    coefficients[kept] = fit[:-1]
    return LinearScore(coefficients, fit[-1]), np.array(scores)


def _columns(values: Floats, kept: Integers) -> Floats:
    return values if len(kept) == values.shape[1] else np.take(values, kept, axis=1)
