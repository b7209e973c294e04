import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.feature_selection import f_classif
from sklearn.tree import DecisionTreeClassifier

import omisig
from omisig.core.matrix import Matrix
from omisig.selection import Rankable, score_features
from omisig.selection.logistic import logistic_paths
from omisig.selection.stability import PATH, complementary_halves


def sample(seed, rows=90, features=12, decimals=1):
    """Rounded, so that values tie; the subsamples repeat rows."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 3 == 0
    X = (rng.normal(size=(rows, features)) + np.outer(y, np.arange(features) < 3)).round(decimals)
    return X, y, rng.integers(rows, size=(19, rows * 2 // 3))


@pytest.mark.parametrize("seed", range(3))
def test_t_and_fisher_agree_with_scipy_and_scikit_learn(seed):
    X, y, subsamples = sample(seed, features=300)
    t, fisher = (
        score_features(name, Rankable(Matrix(X)), y, subsamples, 0) for name in ("t", "fisher")
    )
    for member, rows in enumerate(subsamples):
        expected = stats.ttest_ind(X[rows][y[rows]], X[rows][~y[rows]]).statistic
        np.testing.assert_allclose(t[member], abs(expected), atol=1e-6)
        ratio = f_classif(X[rows], y[rows])[0] / (len(rows) - 2)
        np.testing.assert_allclose(fisher[member], ratio, atol=1e-9)


@pytest.mark.parametrize(("rows", "decimals"), [(30, 0), (150, 1), (60, 4)])
def test_gini_agrees_with_a_decision_stump(rows, decimals):
    X, y, subsamples = sample(rows, rows, 5, decimals)
    scores = score_features("gini", Rankable(Matrix(X)), y, subsamples, 0)
    for (member, feature), score in np.ndenumerate(scores):
        chosen = subsamples[member]
        tree = DecisionTreeClassifier(max_depth=1).fit(X[chosen][:, [feature]], y[chosen]).tree_
        after = tree.impurity[1:] @ tree.n_node_samples[1:] / len(chosen)
        assert score == pytest.approx(tree.impurity[0] - after, abs=1e-9)


def penalised_logistic(X, y, share, ridge):
    """By L-BFGS-B, with each weight split into its positive and negative part."""
    width, weights = X.shape[1], np.where(y, 0.5 / y.sum(), 0.5 / (~y).sum())
    penalty = share * abs((weights * (y - 0.5)) @ X).max()

    def objective(parts):
        w = parts[:width] - parts[width:-1]
        margin = X @ w + parts[-1]
        residual = weights * (special.expit(margin) - y)
        loss = weights @ (np.logaddexp(0, margin) - y * margin)
        slope = residual @ X + penalty * ridge * w
        loss += penalty * (parts[:-1].sum() + ridge * w @ w / 2)
        return loss, np.r_[penalty + slope, penalty - slope, residual.sum()]

    bounds = [(0, None)] * (2 * width) + [(None, None)]
    options = {"ftol": 1e-16, "gtol": 1e-11}
    start = np.zeros(2 * width + 1)
    parts = optimize.minimize(objective, start, jac=True, bounds=bounds, options=options).x
    return np.r_[parts[:width] - parts[width:-1], parts[-1]]


@pytest.mark.parametrize(
    ("rows", "features", "ridge"), [(40, 60, 0.0), (150, 10, 0.0), (46, 30, 1.0)]
)
def test_logistic_paths_agree_with_a_general_optimiser(rows, features, ridge):
    X, y, _ = sample(1, rows, features, decimals=3)
    halves = complementary_halves(y, np.arange(rows), 3, np.random.default_rng(0))
    fits = np.array(
        [[penalised_logistic(X[h], y[h], step, ridge) for step in PATH] for h in halves]
    )
    counts, sums = logistic_paths(X, y, np.ones(len(y)), halves, PATH, ridge, 1e-8, False)
    np.testing.assert_array_equal(counts[:, :-1], (abs(fits[:, :, :-1]) > 1e-7).sum(axis=0))
    np.testing.assert_allclose(sums, fits.sum(axis=0), atol=1e-4)


def test_halves_are_complementary_and_stratified():
    y = np.arange(31) < 9
    halves = complementary_halves(y, np.arange(31), 5, np.random.default_rng(0))
    assert (y[halves].sum(axis=1) == 4).all()
    assert all(len(set(pair)) == 30 for pair in halves.reshape(5, -1))


@pytest.mark.parametrize("selector", ["t", "fisher", "gini", "stability"])
def test_selectors_find_the_markers_and_never_a_constant(selector):
    X, y, _ = sample(2, 200, 30)
    X[:, 5] = 0.1
    fitted = omisig.FeatureSelector(selector, keep=3, random_state=0).fit(X, y)
    assert list(fitted.kept_) == [0, 1, 2]
    assert fitted.scores_[5] == 0
