import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import omisig
from omisig.core.auc import roc_auc
from omisig.core.matrix import Matrix
from omisig.learners.ensemble import undersample
from omisig.learners.forest import _below, grow_forests
from omisig.learners.svm import fit_svms
from omisig.operations.votes import count_votes
from omisig.outcomes import TwoGroups


def problem(seed, rows, features, decimals=3):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2 == 0
    X = rng.normal(size=(rows, features)) + np.outer(y, np.arange(features) < 2)
    return X.round(decimals), y


def whole(X):
    return np.arange(len(X))[None], np.arange(X.shape[1])[None]


def margins(members, X):
    return members.margins(X, np.ones((len(X), 1), bool))[:, 0]


@pytest.mark.parametrize(("rows", "decimals"), [(38, 3), (64, 0), (65, 0), (128, 3), (200, 1)])
def test_forest_agrees_with_scikit_learns(rows, decimals):
    X, y = problem(rows, rows, 9, decimals)
    new = problem(1, 200, 9, decimals)[0]
    ours = (1 + margins(grow_forests(X, y, *whole(X), 0, 5000), new)) / 2
    theirs = RandomForestClassifier(1000, random_state=0).fit(X, y).predict_proba(new)[:, 1]
    # The oracle's own noise is up to 0.5 / sqrt(1000) = 0.016.
    assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.02


def impurity_after(left, weight, y):
    sides = [(weight[side].sum(), (weight * y)[side].sum()) for side in (left, ~left)]
    return sum(cases * (total - cases) / total for total, cases in sides)


@pytest.mark.parametrize("rows", [20, 64, 130, 4200])
def test_every_split_is_the_best_one_on_its_feature(rows):
    X, y = problem(rows, rows, 4, decimals=1)
    forest = grow_forests(X, y, *whole(X), 7, 1)
    state = int(np.random.default_rng(7).integers(2**64, size=1, dtype=np.uint64)[0])
    states = [np.uint64((state + 0x9E3779B97F4A7C15 * turn) % 2**64) for turn in range(1, rows + 1)]
    weight = np.bincount([int(_below(state, rows)) for state in states], minlength=rows)
    waiting = [(0, np.flatnonzero(weight))]
    while waiting:
        node, here = waiting.pop()
        if not forest.jump[node]:
            assert forest.threshold[node] == pytest.approx(
                np.average(y[here], weights=weight[here])
            )
            assert len(set(y[here])) == 1 or len(np.unique(X[here], axis=0)) == 1
            continue
        values = X[here, forest.feature[node]]
        left = values <= forest.threshold[node]
        cuts = np.unique(values)[:-1]
        best = min(impurity_after(values <= cut, weight[here], y[here]) for cut in cuts)
        assert impurity_after(left, weight[here], y[here]) == pytest.approx(best)
        child = node + int(forest.jump[node])
        waiting += [(child, here[left]), (child + 1, here[~left])]


@pytest.mark.parametrize(("rows", "features"), [(38, 15), (20, 60), (400, 5)])
@pytest.mark.parametrize("cost", [0.05, 1, 20])
def test_svm_agrees_with_liblinear(rows, features, cost):
    X, y = problem(0, rows, features, decimals=1)
    oracle = LinearSVC(C=cost, tol=1e-10, max_iter=10**6, dual=True, random_state=0).fit(X, y)
    found = margins(fit_svms(X, y, *whole(X), cost), X)
    np.testing.assert_allclose(found, oracle.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("minority", [True, False])
@pytest.mark.parametrize("replace", [True, False])
def test_undersamples_hold_the_minority_and_as_many_others(minority, replace):
    y = (np.arange(30) < 9) == minority
    draws = undersample(y, np.ones(30), 30, replace, np.random.default_rng(0))
    assert (draws[:, :9] == np.arange(9)).all()
    assert (draws[:, 9:] >= 9).all()
    assert draws.shape == (30, 18)
    assert any(len(set(draw)) < 18 for draw in draws) == replace


def test_votes():
    margins = np.array([[0.1, 0.1, 0.1, -0.9], [0.9, 0.1, -0.2, -0.2], [0.1, 0.1, -0.2, -0.2]])
    assert list(count_votes(margins, 4, "majority") > 0) == [True, True, False]
    assert list(count_votes(margins, 4, "weighted") > 0) == [False, True, False]


@pytest.mark.parametrize("member", ["forest", "svm", LogisticRegression(), LinearSVC()])
def test_ensemble_ranks_the_markers_first_and_predicts(member):
    X, y = problem(3, 400, 20)
    training = np.flatnonzero(~y | (np.arange(400) < 80))
    ensemble = omisig.UndersamplingEnsemble(member, keep=4, random_state=0)
    ensemble.fit(X[training], y[training])
    new, truth = problem(4, 400, 20)
    assert set(ensemble.ranking_[:2]) == {1, 2}
    assert ensemble.selection_frequency_.sum() == pytest.approx(4)
    assert roc_auc(truth, ensemble.decision_function(new)) > 0.77
    assert 0.35 < ensemble.predict(new).mean() < 0.65


def test_auto_keeps_few_features_for_a_sparse_signal_and_many_for_a_dense_one():
    X, y = problem(5, 120, 100)
    sparse, dense = X + np.outer(y, np.arange(100) < 2), problem(5, 120, 102)[0][:, 2:]
    dense = dense + 0.3 * y[:, None]
    auto = omisig.UndersamplingEnsemble("svm", "t", keep="auto", cost=0.05, random_state=0)
    assert auto.fit(sparse, y).keep_ <= 6
    assert auto.fit(dense, y).keep_ >= 30


def test_inner_folds_keep_a_subject_together():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 3)
    data, y = Matrix(rng.normal(size=(60, 30))[subjects]), subjects < 30

    def held_out_auc(outcome):
        ensemble = omisig.UndersamplingEnsemble(random_state=0)
        ensemble.learn(prepared := ensemble.prepare(data), outcome)
        return roc_auc(y, ensemble.held_out_scores(prepared, outcome))

    assert held_out_auc(TwoGroups(y, subjects)) < 0.7
    assert held_out_auc(TwoGroups(y)) > 0.9
