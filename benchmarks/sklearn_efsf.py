"""The efsf recipe as one would write it with scikit-learn."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler


def gini_gains(X, y):
    """Vectorised, because a stump per feature would make the peer needlessly slow."""
    order = X.argsort(axis=0)
    left, cases = np.arange(1, len(y))[:, None], y[order].cumsum(axis=0)[:-1]
    purity = cases**2 / left + (y.sum() - cases) ** 2 / (len(y) - left)
    return np.where(np.diff(np.take_along_axis(X, order, 0), axis=0) > 0, purity, 0).max(axis=0)


def impute_from_features(Z):
    return KNNImputer(n_neighbors=3, weights="distance").fit_transform(Z.T).T


def fit_predict(forest, X, y, new, seed):
    """30 forests of 100 trees, on the top 15 of 100 k-means modules. Returns the votes."""
    scaler = StandardScaler().fit(np.log2(X))
    train, test = scaler.transform(np.log2(X)), scaler.transform(np.log2(new))
    # KNNImputer cannot carry neighbours among features over to new samples.
    train, test = (
        impute_from_features(train),
        impute_from_features(np.vstack([train, test]))[len(y) :],
    )
    labels = KMeans(100, n_init=1, random_state=seed).fit_predict(train.T)
    means = np.eye(100)[labels] / np.bincount(labels, minlength=100).clip(1)
    train, test, rng = train @ means, test @ means, np.random.default_rng(seed)
    shares = []
    for member in range(30):
        rows = np.r_[np.flatnonzero(y), rng.choice(np.flatnonzero(~y), y.sum(), replace=False)]
        top = np.argsort(-gini_gains(train[rows], y[rows]))[:15]
        fitted = forest(100, random_state=member, n_jobs=1).fit(train[rows][:, top], y[rows] * 1)
        shares.append(fitted.predict_proba(test[:, top])[:, 1])
    return (np.array(shares) > 0.5).sum(axis=0) + np.mean(shares, axis=0)
