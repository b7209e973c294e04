"""Each fitted step on one core, through Python, beside the peers that do the same job.

Usage: steps.py [STEP...]. A peer is left out at sizes where it would take minutes.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import skglm
import sklearn.cluster
import sklearn.ensemble
import sklearnex.cluster
import sklearnex.ensemble
import ydf
from common import median_time, peak_memory, print_environment, print_table, real_cohort, simulated
from scipy.cluster import hierarchy
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_selection import f_classif
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from sklearn.utils.extmath import randomized_svd
from sklearn_efsf import gini_gains, impute_from_features
from threadpoolctl import threadpool_limits

import omisig
from omisig.core.matrix import Matrix
from omisig.learners.ensemble import undersample
from omisig.learners.forest import grow_forests
from omisig.learners.svm import fit_svms
from omisig.selection import Rankable, score_features, top_features
from omisig.selection.logistic import TOLERANCE, logistic_paths
from omisig.selection.stability import PATH, complementary_halves

SIZES = ((21, 97, 228), (210, 970, 228), (21, 97, 2280), (500, 1500, 1500), (28, 95, 54_675))


class Problem:
    """Standardised logs, 5% of them hidden; and new samples, to show that results are equal."""

    def __init__(self, X, y, rows):
        logs = omisig.ScaleTransform().fit_transform(omisig.FeatureFilter(0.1).fit_transform(X))
        values = np.nan_to_num(omisig.Standardiser().fit_transform(logs))
        self.X, self.y, self.new, self.truth = values[rows], y[rows], values[~rows], y[~rows]
        self.n, self.p = self.X.shape
        self.rng = np.random.default_rng(0)
        self.hidden = self.rng.random(self.X.shape) < 0.05
        self.gapped = np.where(self.hidden, np.nan, self.X)
        self.members = undersample(self.y, np.ones(self.n), 30, False, self.rng)
        self.top = top_features(
            score_features("t", Rankable(Matrix(self.X)), self.y, self.members, 0), 15
        )

    def error(self, filled):
        return np.sqrt(np.mean((filled - self.X)[self.hidden] ** 2))

    def inertia(self, labels):
        means = pd.DataFrame(self.X.T).groupby(labels).transform("mean")
        return ((self.X.T - means.to_numpy()) ** 2).mean()

    def auc(self, score):
        return roc_auc_score(self.truth, score(self.new))


# Each step returns how a result is judged, omisig's call, and its peers' calls.


def knn(d):
    peers = {"scikit-learn": partial(impute_from_features, d.gapped)} if d.p < 3000 else {}
    return d.error, partial(omisig.KNNFeatureImputer().fit_transform, d.gapped), peers


def em(d):
    chained = partial(IterativeImputer(max_iter=3, random_state=0).fit_transform, d.gapped)
    return (
        d.error,
        partial(omisig.EMImputer().fit_transform, d.gapped),
        {"IterativeImputer": chained} if d.p < 300 else {},
    )


def svd(d):
    rank = omisig.SVDImputer(random_state=0).fit(d.gapped).rank_

    def iterated():
        filled, change = np.nan_to_num(d.gapped), np.inf
        for _ in range(100):
            left, sizes, right = randomized_svd(filled, rank, random_state=0)
            fills = ((left * sizes) @ right)[d.hidden]
            change, filled[d.hidden] = np.sqrt(np.mean((fills - filled[d.hidden]) ** 2)), fills
            if change < 0.01:
                break
        return filled

    return (
        d.error,
        partial(omisig.SVDImputer(rank).fit_transform, d.gapped),
        {"randomized_svd": iterated},
    )


def kmeans(d):
    def peer(library):
        points = np.ascontiguousarray(d.X.T, dtype=np.float32)
        return library.KMeans(100, n_init=1, random_state=0).fit(points).labels_

    peers = {
        "scikit-learn": partial(peer, sklearn.cluster),
        "intelex": partial(peer, sklearnex.cluster),
    }
    return d.inertia, lambda: omisig.KMeansModules(100, random_state=0).fit(d.X).labels_, peers


def hierarchical(d):
    def peer():
        return hierarchy.fcluster(
            hierarchy.linkage(d.X.T, "average", "correlation"), 100, "maxclust"
        )

    return (
        d.inertia,
        lambda: omisig.HierarchicalModules(100).fit(d.X).labels_,
        {"SciPy": peer} if d.p < 3000 else {},
    )


def _selector(d, name, peer):
    def agreement(scores):
        return np.mean(
            [
                np.isin(one, other).mean()
                for one, other in zip(top_features(np.array(scores), 15), d.top, strict=True)
            ]
        )

    ours = lambda: score_features(name, Rankable(Matrix(d.X)), d.y, d.members, 0)  # noqa: E731
    return (
        agreement,
        ours,
        {
            label: lambda one=one: [one(d.X[rows], d.y[rows]) for rows in d.members]
            for label, one in peer.items()
        },
    )


def fisher(d):
    return _selector(d, "fisher", {"f_classif": lambda X, y: f_classif(X, y)[0]})


def gini(d):
    return _selector(d, "gini", {"NumPy": gini_gains})


def stability(d):
    halves = complementary_halves(d.y, d.members[0], 6, d.rng)

    def paths(fit):
        counts = 0
        for rows in halves:
            X, y = np.asfortranarray(d.X[rows]), d.y[rows]
            counts += sum(
                np.count_nonzero(weights) for weights in fit(X, y, PATH * abs((y - 0.5) @ X).max())
            )
        return counts

    def liblinear(X, y, penalties):
        options = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 100, "tol": 1e-3}
        return (LogisticRegression(C=1 / one, **options).fit(X, y).coef_ for one in penalties)

    def by_skglm(X, y, penalties):
        model = skglm.SparseLogisticRegression(warm_start=True, tol=1e-3)
        return (model.set_params(alpha=one / len(y)).fit(X, y).coef_ for one in penalties)

    def ours():
        return logistic_paths(d.X, d.y, np.ones(d.n), halves, PATH, 0.0, TOLERANCE, False)[
            0, :, :-1
        ].sum()

    peers = {"liblinear": partial(paths, liblinear), "skglm": partial(paths, by_skglm)}
    return lambda count: count / len(halves) / len(PATH), ours, peers


def _members(d, ours, peers):
    def own():
        members = ours(d.X, d.y, d.members, d.top)
        return lambda new: members.margins(new, np.ones((len(new), 30), bool)).mean(axis=1)

    def foreign(fit):
        scorers = [
            fit(d.X[np.ix_(rows, top)], 1 * d.y[rows])
            for rows, top in zip(d.members, d.top, strict=True)
        ]
        return lambda new: np.mean(
            [score(new[:, top]) for score, top in zip(scorers, d.top, strict=True)], axis=0
        )

    return d.auc, own, {name: partial(foreign, fit) for name, fit in peers.items()}


def forest(d):
    def scikit(library, X, y):
        fitted = library.RandomForestClassifier(100, n_jobs=1, random_state=0).fit(X, y)
        return lambda new: fitted.predict_proba(new)[:, 1]

    def yggdrasil(X, y):
        options = {
            "num_trees": 100,
            "min_examples": 1,
            "max_depth": -1,
            "compute_oob_performances": False,
        }
        fitted = ydf.RandomForestLearner("y", num_threads=1, **options).train(
            {"x": X, "y": y}, verbose=0
        )
        return lambda new: fitted.predict({"x": np.ascontiguousarray(new)})

    peers = {"intelex": partial(scikit, sklearnex.ensemble), "YDF": yggdrasil}
    peers |= {"scikit-learn": partial(scikit, sklearn.ensemble)} if d.n * d.p < 30_000 else {}
    return _members(d, partial(grow_forests, seed=0, n_trees=100), peers)


def svm(d):
    return _members(
        d,
        partial(fit_svms, cost=1),
        {"liblinear": lambda X, y: LinearSVC().fit(X, y).decision_function},
    )


def consensus(d):
    def peer():
        linear = LogisticRegressionCV(scoring="roc_auc", max_iter=1000).fit(d.X, d.y)
        trees = sklearnex.ensemble.RandomForestClassifier(500, n_jobs=1).fit(d.X, 1 * d.y)
        return lambda new: linear.predict_proba(new)[:, 1] + trees.predict_proba(new)[:, 1]

    def ours():
        return omisig.SignatureClassifier(random_state=0).fit(d.X, d.y).decision_function

    return d.auc, ours, {"LogisticRegressionCV + intelex": peer}


STEPS = (
    knn,
    em,
    svd,
    kmeans,
    hierarchical,
    fisher,
    gini,
    stability,
    forest,
    svm,
    consensus,
)


def problems():
    for seed, (cases, controls, features) in enumerate(SIZES, start=100):
        X, y = simulated(
            seed, cases + 100, controls + 100, features, n_marker_modules=4 + features // 1000
        )
        order = np.arange(len(y))
        yield "", Problem(X, y, (order < controls) | (order >= len(y) - cases))
    X, y = real_cohort("mdd_pbmc")
    yield "mdd_pbmc, ", Problem(X, y, np.arange(len(y)) % 4 > 0)


def measure(step, name, problem):
    judge, ours, peers = step(problem)
    seconds, result = median_time(ours, 0.3)
    row = {
        "Step": step.__name__,
        "Table": f"{name}{problem.n:,} x {problem.p:,}",
        "ms": 1000 * seconds,
    }
    row |= {"MB": peak_memory(ours) if seconds < 3 else "", "Result": judge(result)}
    if peers:
        timings = {label: median_time(call, 0.3) for label, call in peers.items()}
        fastest = min(timings, key=lambda label: timings[label][0])
        theirs, result = timings[fastest]
        row |= {"Fastest peer": fastest, "Its result": judge(result), "Ratio": theirs / seconds}
        row["Its MB"] = peak_memory(peers[fastest]) if theirs < 3 else ""
    return row


def main(*names):
    steps = [step for step in STEPS if step.__name__ in names or not names]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        by_size = [[measure(step, *problem) for step in steps] for problem in problems()]
    print_environment("scikit-learn-intelex", "ydf", "skglm")
    print_table([row for rows in zip(*by_size, strict=True) for row in rows])


if __name__ == "__main__":
    main(*sys.argv[1:])
