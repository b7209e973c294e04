import numpy as np
import pytest
from cohorts import low_rank, two_groups
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import omisig
from omisig.modules import hierarchical
from omisig.modules.kmeans import lloyd


@pytest.mark.parametrize("seed", range(3))
def test_lloyd_agrees_with_scikit_learn_from_the_same_start(seed):
    points = np.ascontiguousarray(scale(low_rank(seed, 20, 700)[0]).T, dtype=np.float32)
    oracle = KMeans(12, init=points[:12], n_init=1, tol=0).fit(points)
    labels = np.empty(len(points), np.int64)
    lloyd(points, points[:12].copy(), labels, 300, 0.0)
    np.testing.assert_array_equal(labels, oracle.labels_)


def test_kmeans_is_as_tight_as_scikit_learns():
    X = np.log(two_groups(features=228, controls=97, missing=0)[1].to_numpy())
    points, ours, theirs = scale(X).T, [], []
    for seed in range(8):
        modules = omisig.KMeansModules(random_state=seed).fit(X)
        ours.append(((points - modules.transform(X).T[modules.labels_]) ** 2).sum())
        theirs.append(KMeans(100, random_state=seed).fit(points).inertia_)
    assert np.mean(ours) < 1.01 * np.mean(theirs)


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize("matrix_free", [False, True])
@pytest.mark.parametrize("n_modules", [1, 7, 120])
def test_hierarchical_agrees_with_scipy(linkage, matrix_free, n_modules, monkeypatch):
    if matrix_free:
        monkeypatch.setattr(hierarchical, "_MATRIX_IS_QUICKER", 0)
    X = low_rank(n_modules, 25, 300, rank=6, noise=1)[0]
    X[:, 290:] = X[:, :10]
    tree = hierarchy.linkage(X.T, linkage, metric="correlation")
    expected = hierarchy.fcluster(tree, n_modules, "maxclust")
    found = omisig.HierarchicalModules(n_modules, linkage).fit(X).labels_
    assert adjusted_rand_score(expected, found) == 1


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize("seed", range(10))
def test_ties_give_the_number_of_modules_asked_for(linkage, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(4, 60)).astype(float)
    for n_modules in rng.integers(1, 61, 5):
        labels = omisig.HierarchicalModules(n_modules, linkage).fit(X).labels_
        assert len(set(labels)) == n_modules


def test_complete_linkage_refuses_a_wide_table():
    with pytest.raises(omisig.InputError, match="average linkage"):
        omisig.HierarchicalModules(linkage="complete").fit(np.eye(3, 10_001))


@pytest.mark.parametrize("kind", [omisig.KMeansModules, omisig.HierarchicalModules])
def test_a_module_is_the_mean_of_its_standardised_members(kind):
    X = low_rank(0, 30, 9)[0]
    modules = kind().fit(X)
    assert modules.n_modules_ == 5
    np.testing.assert_allclose(
        modules.transform(X), scale(X) @ modules.operation_.membership().T, atol=1e-12
    )
    assert kind(n_modules=50).fit(X).n_modules_ == 9
