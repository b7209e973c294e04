import numpy as np
import pytest
from cohorts import two_groups
from scipy.optimize import minimize
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import omisig
from omisig.core.auc import roc_auc
from omisig.learners import kernel_ridge
from omisig.learners.blend import PRIOR_SAMPLES, fit_blend
from omisig.learners.classic import balanced_problem
from omisig.learners.committee import LEARNERS
from omisig.learners.linear_ridge import Components
from omisig.learners.panel import RIDGE, forward_selection
from omisig.outcomes import TwoGroups
from omisig.selection.logistic import logistic_paths


def problem(rows, features, every=3, seed=0):
    y = np.arange(rows) % every == 0
    X = np.random.default_rng(seed).normal(size=(rows, features))
    return scale(X + np.outer(y, np.arange(features) < 3)), y


@pytest.mark.parametrize("shape", [(60, 10), (30, 80)])
def test_ridge_agrees_with_scikit_learn(shape):
    X, y = problem(*shape)
    unit = (balanced_problem(X, TwoGroups(y), np.ones(len(y)))[0] ** 2).sum() / min(shape)
    for penalty, fit in zip(
        omisig.RidgeModel.PENALTIES,
        omisig.RidgeModel().path(X, TwoGroups(y), np.ones(len(y))),
        strict=True,
    ):
        oracle = Ridge(penalty * unit).fit(X, 2.0 * y - 1, TwoGroups(y).evenly(np.ones(len(y))))
        np.testing.assert_allclose(fit(X), oracle.predict(X), atol=1e-8)


def test_plsda_agrees_with_scikit_learn():
    X, y = problem(40, 30, every=2)
    for components, fit in enumerate(
        omisig.PLSDAModel().path(X, TwoGroups(y), np.ones(len(y))), start=1
    ):
        oracle = PLSRegression(components, scale=False).fit(X, 2.0 * y - 1)
        np.testing.assert_allclose(fit(X), oracle.predict(X), atol=1e-8)


def test_svms_agree_with_scikit_learns_own_kernels():
    X, y = problem(60, 12)
    linear = SVC(kernel="linear", C=1 / 12, class_weight="balanced").fit(X, y)
    rbf = SVC(C=3, gamma="scale", class_weight="balanced").fit(X, y)
    for model, position, oracle in (omisig.LinearSVMModel, 2, linear), (omisig.RBFSVMModel, 7, rbf):
        np.testing.assert_allclose(
            model().path(X, TwoGroups(y), np.ones(len(y)))[position](X),
            oracle.decision_function(X),
            atol=5e-3,
        )


def test_forward_selection_agrees_with_trying_every_feature():
    X, y = problem(50, 25)
    rows, target, _ = balanced_problem(X + X[:, [5]], TwoGroups(y), np.ones(len(y)))

    def loss(columns):
        weights = Ridge(RIDGE, fit_intercept=False).fit(rows[:, columns], target).coef_
        return ((target - rows[:, columns] @ weights) ** 2).sum() + RIDGE * weights @ weights

    chosen = []
    for _ in range(6):
        chosen.append(min(set(range(25)) - set(chosen), key=lambda j: loss([*chosen, j])))
    assert list(forward_selection(rows, target, 6)) == chosen


@pytest.mark.parametrize("exact", [True, False])
def test_kernel_ridge_agrees_with_scikit_learn(exact, monkeypatch):
    X, y = problem(150, 3)
    emphasis, training = np.array([1, 0.5, 2]), np.arange(150) < 120
    gram = rbf_kernel(X * emphasis, gamma=0.5 / ((X * emphasis) ** 2).sum(axis=1).mean())
    weights = TwoGroups(y).evenly(training)
    # A large constant in the kernel acts as a free intercept.
    oracle = KernelRidge(
        kernel_ridge.RIDGE * (1 - weights @ gram @ weights) / 120, kernel="precomputed"
    )
    oracle.fit(gram[:120, :120] + 1e5, 2.0 * y[:120] - 1, weights[:120])
    if not exact:
        monkeypatch.setattr(kernel_ridge, "EXACT_UP_TO", 100)
        monkeypatch.setattr(kernel_ridge, "LANDMARKS", 100)
    kernels = kernel_ridge.gaussian_kernels(
        np.insert(X, 1, 9.0, axis=1), np.array([[0, 2, 3]]), emphasis[None]
    )
    problems = kernel_ridge.Problems(2.0 * y[None] - 1, weights[None])
    errors = kernel_ridge.solve_kernel_ridges(kernels, problems)[2][0] - oracle.predict(
        gram[:, :120] + 1e5
    )
    assert np.sqrt(np.mean(errors**2)) < (1e-4 if exact else 0.03)


def test_blend_weights_agree_with_a_general_optimiser():
    scores, y = problem(90, 5)
    scores[:, 4] -= 2 * y
    blend, weights = (
        fit_blend(scores, TwoGroups(y), np.ones(len(y))),
        TwoGroups(y).evenly(np.ones(len(y))),
    )
    standard, target = (scores - blend.centre) / blend.sd, 2.0 * y - 1
    mean = standard.mean(axis=1)
    equal = (weights * mean) @ target / (weights @ mean**2) / 5
    explained = ((weights * target) @ standard).max() ** 2
    pull = PRIOR_SAMPLES * (1 - explained) / explained / 90

    def loss(w):
        return weights @ (target - standard @ w) ** 2 + pull * ((w - equal) ** 2).sum()

    expected = minimize(loss, np.zeros(5), bounds=[(0, None)] * 5).x
    found = blend.weights(np.ones(5, bool))
    np.testing.assert_allclose(found / found.sum(), expected / expected.sum(), atol=2e-3)


def test_calibration_agrees_with_logistic_regression_and_never_flips():
    y = np.arange(6000) % 5 == 0
    scores = np.random.default_rng(0).normal(y - 0.5)
    oracle = LogisticRegression(C=1e6).fit(scores[:, None], y).predict_proba(scores[:, None])[:, 1]
    np.testing.assert_allclose(TwoGroups(y).calibrate(scores)(scores), oracle, atol=0.03)
    assert 0 < TwoGroups(y).calibrate(-scores).slope < 0.05


def simulate_signal(kind, rows, seed):
    rng, y = np.random.default_rng(seed), np.arange(rows) % 3 == 0
    X = rng.normal(size=(rows, 150))
    if kind == "dense":
        X[y] += 0.25 * (-1) ** np.arange(150)
    elif kind == "sparse":
        X[y, :2] += 1.5
    elif kind == "spread":
        X[y, :15] *= 2
    else:
        X[y, :8] -= 0.8
        X[X < -0.3] = np.nan
    return X, y


@pytest.mark.parametrize(
    ("kind", "least", "leaders"),
    [
        (
            "dense",
            0.9,
            {"likeness in all features", "likeness in the strong features", "broad trend"},
        ),
        ("sparse", 0.88, {"a few features", "likeness in the strong features"}),
        ("spread", 0.88, {"how extreme the values are"}),
        ("undetected", 0.8, {"likeness in the strong features", "ensemble"}),
    ],
)
def test_the_consensus_follows_the_kind_of_signal(kind, least, leaders):
    model = omisig.ConsensusModel(0).fit(*simulate_signal(kind, 120, 0))
    new, truth = simulate_signal(kind, 900, 1)
    assert roc_auc(truth, model.decision_function(new)) > least
    assert LEARNERS[model.scorer_.shares.argmax()] in leaders


@pytest.mark.parametrize("model", ["consensus", "efsf", "ridge", "panel"])
def test_probabilities_are_calibrated_on_new_subjects(model):
    probabilities, truths = [], []
    for seed in range(8):
        _, X, y = two_groups(seed, 210, 970, 100, effect=0.8)
        ours = np.r_[:97, 970:991]
        fitted = omisig.SignatureClassifier(model, random_state=0).fit(X.iloc[ours], y[ours])
        probabilities += list(fitted.predict_proba(X.drop(X.index[ours]))[:, 1])
        truths += list(np.delete(y, ours))
    order = np.argsort(probabilities)
    for part in np.array_split(order, 5):
        assert np.take(probabilities, part).mean() == pytest.approx(
            np.take(truths, part).mean(), abs=0.1
        )


@pytest.mark.parametrize(("rows", "features"), [(41, 90), (90, 12)])
def test_the_shared_ridge_agrees_with_scikit_learn(rows, features):
    rng = np.random.default_rng(0)
    X, emphasis = rng.normal(size=(rows, features)), rng.uniform(0.5, 2, features)
    X -= X.mean(axis=0)
    targets, penalties = X[:, 0] + rng.normal(size=(3, rows)), np.array([3, 0.1])
    training = np.arange(rows) % 4 != np.array([[0], [1], [-1]])
    components = Components(X, emphasis)
    for penalty, fits in zip(penalties, components.fit(targets, training, penalties), strict=True):
        for target, used, ours in zip(targets, training, components.in_features(fits), strict=True):
            theirs = Ridge(penalty * (emphasis @ emphasis)).fit((X * emphasis)[used], target[used])
            np.testing.assert_allclose(ours, theirs.coef_ * emphasis, atol=1e-5)


def test_the_linear_elastic_net_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, shares = rng.normal(size=(60, 30)), rng.uniform(0.5, 1, 60)
    y = X[:, :3].sum(axis=1) + rng.normal(2, 1, 60)
    ours = logistic_paths(X, y, shares, np.arange(60)[None], np.array([0.5, 0.1]), 1.0, 1e-8, True)[
        1, -1
    ]
    largest = np.abs(shares * (y - np.average(y, weights=shares)) @ X).max() / shares.sum()
    theirs = ElasticNet(2 * 0.1 * largest, l1_ratio=0.5, tol=1e-10).fit(X, y, shares)
    np.testing.assert_allclose(ours, [*theirs.coef_, theirs.intercept_], atol=1e-5)
