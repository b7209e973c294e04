import numpy as np
import pytest
from sklearn.linear_model import Lasso

import omisig


def planted(seed, missing, samples=60, modules=12, size=15):
    """The modules' values, each feature's module, the complete table and the one with gaps."""
    rng = np.random.default_rng(seed)
    atoms, owner = rng.normal(size=(samples, modules)), np.repeat(np.arange(modules), size)
    complete = atoms[:, owner] * rng.choice([-1, 1, 1], len(owner))
    complete = complete + 0.5 * rng.normal(size=complete.shape)
    return atoms, owner, complete, np.where(rng.random(complete.shape) < missing, np.nan, complete)


def problem(X, alpha):
    """The scaled features and their penalties, as the class documents them."""
    scaled = (X - np.nanmean(X, axis=0)) / (np.nanstd(X, axis=0) * np.sqrt(len(X)))
    return scaled, alpha * np.isfinite(X).mean(axis=0)


def objective(X, penalties, D, Z):
    return (np.nansum((X - D @ Z) ** 2) / 2 + penalties @ abs(Z).sum(axis=0)) / X.shape[1]


def exact_codes(X, penalties, D):
    codes = []
    for x, penalty in zip(X.T, penalties, strict=True):
        seen = np.isfinite(x)
        lasso = Lasso(penalty / seen.sum(), fit_intercept=False, tol=1e-8, max_iter=10_000)
        codes.append(lasso.fit(D[seen], x[seen]).coef_)
    return np.transpose(codes)


def algorithm_2_1(X, penalties, n_modules, epochs, rng):
    """Line by line as in the paper."""
    D = np.nan_to_num(X[:, rng.choice(X.shape[1], n_modules, replace=False)])
    D /= np.linalg.norm(D, axis=0)
    Z, H = np.zeros((n_modules, X.shape[1])), np.zeros((n_modules, n_modules))
    for _ in range(epochs):
        for i, z in enumerate(Z.T):
            seen = np.isfinite(X[:, i])
            x = X[seen, i]
            for sweep in range(3):
                for j in np.flatnonzero(z) if sweep else range(n_modules):
                    atom = D[seen, j]
                    value = (x - D[seen] @ z) @ atom / (atom @ atom) + z[j]
                    z[j] = np.sign(value) * max(abs(value) - penalties[i] / (atom @ atom), 0)
            H += np.outer(z, z)
            residual = D[seen] @ z - x
            for j in np.flatnonzero(z):
                D[seen, j] -= z[j] * residual / H[j, j]
                D[:, j] /= max(np.linalg.norm(D[:, j]), 1)
    return D


@pytest.mark.parametrize("missing", [0, 0.1, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_planted_modules_are_recovered(missing, seed):
    atoms, owner, _, X = planted(seed, missing)
    coder = omisig.SparseCoding(12, random_state=seed).fit(X)
    likeness = abs(np.corrcoef(atoms.T, coder.dictionary_.T)[:12, 12:])
    assert likeness.max(axis=1).min() > 0.93
    np.testing.assert_array_equal(abs(coder.codes_).argmax(axis=0), likeness.argmax(axis=1)[owner])


@pytest.mark.parametrize("missing", [0.1, 0.3])
def test_masking_rebuilds_hidden_cells_better_than_mean_imputation(missing):
    _, _, complete, X = planted(0, missing)

    def error(table):
        coder = omisig.SparseCoding(12, random_state=0).fit(table)
        rebuilt = (
            coder.transform(table) @ coder.codes_ * coder.operation_.norm + coder.operation_.mean
        )
        return np.mean((rebuilt - complete)[np.isnan(X)] ** 2)

    assert error(X) < 0.9 * error(np.where(np.isnan(X), np.nanmean(X, axis=0), X))


@pytest.mark.parametrize(("missing", "n_modules"), [(0, 8), (0.1, 12), (0.3, 20)])
def test_objective_is_as_low_as_the_literal_algorithms(missing, n_modules):
    X = planted(1, missing)[3]
    scaled, penalties = problem(X, 0.2)
    coder = omisig.SparseCoding(n_modules, random_state=0).fit(X)
    D = algorithm_2_1(scaled, penalties, n_modules, 10, np.random.default_rng(0))
    ours = objective(scaled, penalties, coder.dictionary_, coder.codes_)
    assert ours == pytest.approx(coder.objective_[-1], rel=1e-4)
    assert ours <= objective(scaled, penalties, D, exact_codes(scaled, penalties, D))


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize(("n_modules", "alpha", "max_iter"), [(12, 0.2, 50), (90, 0.03, 1)])
def test_codes_meet_the_lasso_optimality_conditions(missing, n_modules, alpha, max_iter):
    X = planted(2, missing)[3]
    scaled, penalties = problem(X, alpha)
    coder = omisig.SparseCoding(n_modules, alpha, max_iter, random_state=0).fit(X)
    D, Z = coder.dictionary_, coder.codes_
    pull = D.T @ np.nan_to_num(scaled - D @ Z)
    assert (abs(pull) <= penalties + 5e-4).all()
    assert abs(pull - penalties * np.sign(Z))[Z != 0].max() < 5e-4
    assert np.linalg.norm(D, axis=0).max() <= 1 + 1e-6
    assert (Z.sum(axis=1) >= 0).all()


def test_new_subjects_with_gaps_are_encoded():
    atoms, _, _, X = planted(3, 0.3, samples=120)
    encoded = omisig.SparseCoding(12, random_state=0).fit(X[:80]).transform(X[80:])
    assert abs(np.corrcoef(atoms[80:].T, encoded.T)[:12, 12:]).max(axis=1).min() > 0.9


def test_unrelated_empty_and_constant_features_are_outliers():
    X = planted(4, 0.1, samples=200)[3]
    X[:, 0], X[:, 1], X[:, 2] = np.random.default_rng(9).normal(size=200), np.nan, 3.0
    X[5] = np.nan
    coder = omisig.SparseCoding(12, alpha=0.3, random_state=0).fit(X)
    assert list(coder.outliers_) == [0, 1, 2]
    assert np.isfinite(coder.dictionary_).all()
    np.testing.assert_array_equal(coder.transform(X)[5], 0)


def test_more_modules_than_features_means_one_each():
    assert omisig.SparseCoding(500).fit(planted(0, 0)[3][:, :7]).codes_.shape == (7, 7)


@pytest.mark.parametrize("alpha", [0, 1, 5])
def test_a_useless_alpha_is_refused(alpha):
    with pytest.raises(omisig.InputError, match="alpha"):
        omisig.SparseCoding(alpha=alpha).fit(planted(0, 0)[3])


def test_a_table_without_variation_is_refused():
    with pytest.raises(omisig.InputError, match="every code is zero"):
        omisig.SparseCoding().fit(np.ones((9, 5)))
