import pickle

import numpy as np
import pytest
from cohorts import low_rank
from scipy import sparse
from sklearn.covariance import ledoit_wolf_shrinkage

import omisig
from omisig.core.ridge import masked_ridge


def standardise(X):
    mean, sd = np.nanmean(X, axis=0), np.nanstd(X, axis=0)
    return (X - mean) / sd, mean, sd


def test_half_min_is_half_on_the_raw_scale():
    raw = np.array([[0.5, 8], [np.nan, 6], [0.25, np.nan]])
    expected = [[0.5, 8], [0.125, 6], [0.25, 3]]
    np.testing.assert_allclose(omisig.HalfMinImputer().fit_transform(raw), expected)
    logged = omisig.HalfMinImputer(log_base=np.e).fit_transform(np.log(raw))
    np.testing.assert_allclose(np.exp(logged), expected)


def literal_knn(training, new, k=3):
    Z, mean, sd = standardise(training)
    filled = new.copy()
    for i, j in np.argwhere(np.isnan(new)):
        distance = np.sqrt(np.nanmean((Z - Z[:, [j]]) ** 2, axis=0))
        nearest = [other for other in np.argsort(distance) if not np.isnan(new[i, other])][:k]
        standard = ((new[i] - mean) / sd)[nearest]
        filled[i, j] = mean[j] + sd[j] * np.average(standard, weights=1 / distance[nearest])
    return filled


@pytest.mark.parametrize(("features", "missing"), [(8, 0.1), (60, 0.25), (300, 0.1), (800, 0.01)])
def test_knn_agrees_with_a_literal_search(features, missing):
    _, X = low_rank(0, 50, features, missing=missing)
    imputer = omisig.KNNFeatureImputer().fit(X[:40])
    np.testing.assert_allclose(imputer.transform(X), literal_knn(X[:40], X))


def test_a_stored_knn_imputer_holds_no_samples_and_imputes_alike():
    complete, X = low_rank(1, 30, 600)
    expected = omisig.KNNFeatureImputer().fit(complete).transform(X)
    stored = pickle.loads(pickle.dumps(omisig.KNNFeatureImputer().fit(complete)))
    assert not any(30 in np.shape(value) for value in vars(stored).values())
    np.testing.assert_array_equal(stored.transform(X), expected)


def conditional_means(Z, covariance):
    """The textbook E step: the filled rows and their summed conditional covariance."""
    filled, uncertainty = np.nan_to_num(Z), np.zeros_like(covariance)
    for row, gaps in zip(filled, np.isnan(Z), strict=True):
        slopes = np.linalg.solve(covariance[np.ix_(~gaps, ~gaps)], covariance[np.ix_(~gaps, gaps)])
        row[gaps] = row[~gaps] @ slopes
        left = covariance[np.ix_(gaps, gaps)] - covariance[np.ix_(gaps, ~gaps)] @ slopes
        uncertainty[np.ix_(gaps, gaps)] += left
    return filled, uncertainty


def literal_em(Z, shrinkage):
    filled, uncertainty = np.nan_to_num(Z), 0
    for _ in range(100):
        covariance = (1 - shrinkage) * (filled.T @ filled + uncertainty) / len(Z)
        covariance += shrinkage * np.eye(Z.shape[1])
        filled, uncertainty = conditional_means(Z, covariance)
    return filled, covariance


def test_em_agrees_with_the_textbook_algorithm():
    _, X = low_rank(2, 70, 12)
    Z, mean, sd = standardise(X[:60])
    covariance = literal_em(Z, 0.1)[1]
    expected = conditional_means((X - mean) / sd, covariance)[0] * sd + mean
    imputer = omisig.EMImputer(shrinkage=0.1, tol=1e-9, max_iter=200).fit(X[:60])
    np.testing.assert_allclose(imputer.transform(X), expected, atol=1e-6)


def test_dual_em_stays_near_the_textbook_algorithm():
    _, X = low_rank(3, 30, 50, missing=0.05)
    Z, mean, sd = standardise(X[:20])
    gaps = np.isnan(X)
    expected = conditional_means((X - mean) / sd, literal_em(Z, 0.3)[1])[0]
    imputed = (omisig.EMImputer(shrinkage=0.3, tol=1e-6).fit(X[:20]).transform(X) - mean) / sd
    assert np.sqrt(np.mean((imputed - expected)[gaps] ** 2)) < 0.05


@pytest.mark.parametrize("shape", [(40, 15), (15, 40)])
def test_em_shrinkage_is_ledoit_and_wolfs(shape):
    complete, _ = low_rank(4, *shape)
    expected = ledoit_wolf_shrinkage(standardise(complete)[0])
    assert omisig.EMImputer().fit(complete).operation_.noise == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(40, 25), (25, 60)])
def test_svd_agrees_with_iterating_a_full_svd(shape):
    _, X = low_rank(5, *shape)
    Z, mean, sd = standardise(X)
    filled, rank = np.nan_to_num(Z), 3
    for _ in range(300):
        U, s, Vt = np.linalg.svd(filled, full_matrices=False)
        noise = (s[rank:] ** 2).sum() / (shape[1] - rank)
        rebuilt = (U[:, :rank] * (s[:rank] - noise / s[:rank])) @ Vt[:rank]
        filled = np.where(np.isnan(Z), rebuilt, Z)
    imputed = omisig.SVDImputer(rank, max_iter=500, tol=1e-10).fit_transform(X)
    np.testing.assert_allclose(imputed, filled * sd + mean, atol=1e-6)


@pytest.mark.parametrize("rank", [2, 5, 8])
def test_svd_finds_the_planted_rank(rank):
    _, X = low_rank(6, 80, 100, rank=rank, noise=1)
    assert rank <= omisig.SVDImputer(random_state=0).fit(X).rank_ <= 1.5 * rank


@pytest.mark.parametrize(
    "imputer", ["KNNFeatureImputer", "EMImputer", "SVDImputer", "SparseCodingImputer"]
)
@pytest.mark.parametrize("shape", [(80, 30), (30, 200)])
def test_imputers_beat_the_mean_and_leave_observed_cells(imputer, shape):
    complete, X = low_rank(7, *shape)
    X[-1] = np.nan
    imputed, gaps = getattr(omisig, imputer)().fit(X[:-10]).transform(X), np.isnan(X)
    np.testing.assert_array_equal(imputed[~gaps], X[~gaps])
    np.testing.assert_allclose(imputed[-1], np.nanmean(X[:-10], axis=0))
    errors, baseline = (imputed - complete)[:-1], (np.nanmean(X, axis=0) - complete)[:-1]
    assert np.mean(errors[gaps[:-1]] ** 2) < 0.5 * np.mean(baseline[gaps[:-1]] ** 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("rank", [5, 14])
def test_masked_ridge_agrees_with_a_solve_per_row(form, rank):
    rng = np.random.default_rng(8)
    basis, X = rng.normal(size=(rank, 30)), rng.normal(size=(12, 30))
    X[rng.random(X.shape) < np.linspace(0, 0.9, 12)[:, None]] = np.nan
    for row, found in zip(X, masked_ridge(X, form(basis), 0.7), strict=True):
        seen = basis[:, ~np.isnan(row)]
        expected = np.linalg.solve(seen @ seen.T + 0.7 * np.eye(rank), seen @ row[~np.isnan(row)])
        np.testing.assert_allclose(found, expected)
