"""Time to an equal objective for sparse coding with K = 500 and lambda = 0.2, on one core."""

import tracemalloc
import warnings

import numpy as np
import spams
from common import median_time, print_environment, print_table, real_cohort, simulated, timed
from sklearn.decomposition import MiniBatchDictionaryLearning
from threadpoolctl import threadpool_limits

import omisig

K, ALPHA, BATCH = 500, 0.2, 512


def unit_norm(raw):
    X = omisig.Standardiser().fit_transform(omisig.ScaleTransform().fit_transform(raw))
    return np.asfortranarray(X / np.sqrt(len(X)), dtype=np.float32)


def objective(X, D):
    """Every dictionary is judged with the same exact codes."""
    D = np.asfortranarray(D, dtype=np.float32)
    Z = spams.lasso(X, D=D, lambda1=ALPHA, mode=2, numThreads=1)
    return (((X - D @ Z) ** 2).sum(dtype=float) / 2 + ALPHA * abs(Z).sum()) / X.shape[1]


def fit(X, **options):
    return omisig.SparseCoding(K, ALPHA, random_state=0, **options).fit(X)


def time_to_reach(X, target):
    for epochs in range(1, 100):
        seconds, coder = timed(lambda epochs=epochs: fit(X, max_iter=epochs, tol=-1))
        if coder.objective_[-1] <= target:
            assert objective(X, coder.dictionary_) <= target * (1 + 1e-5)
            return seconds
    return np.inf


def train_spams(X):
    options = {"K": K, "lambda1": ALPHA, "mode": 2, "numThreads": 1, "verbose": False}
    return spams.trainDL(X, batchsize=BATCH, iter=-(-10 * X.shape[1] // BATCH), **options)


def train_scikit_learn(X):
    options = {"max_iter": 10, "max_no_improvement": None, "tol": 0}
    with warnings.catch_warnings(action="ignore"):
        learner = MiniBatchDictionaryLearning(K, alpha=ALPHA, random_state=0, **options)
        return learner.fit(X.T).components_.T


def compare(name, X, peer, train):
    seconds, D = timed(train, X)
    target, ours = objective(X, D), time_to_reach(X, objective(X, D))
    default_seconds, coder = median_time(lambda: fit(X))
    gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    return {
        "Table": f"{name}, {X.shape[0]} x {X.shape[1]:,}",
        "Peer": peer,
        "Peer, s": seconds,
        "omisig, s": ours,
        "Ratio": seconds / ours,
        "Defaults, s": default_seconds,
        "Their objective against the peer's": f"{coder.objective_[-1] / target - 1:+.2%}",
        "Time with 20% missing": f"x{median_time(lambda: fit(gaps))[0] / default_seconds:.2f}",
    }


def main():
    names = ("leukemia_golub", "huntington_borovecki", "bladder_batch")
    tables = {name: unit_norm(real_cohort(name)[0]) for name in names}
    tables["simulated"] = unit_norm(simulated(1, 28, 95, 54_675, missing=0)[0])
    fit(tables[names[0]], max_iter=1)
    rows = [compare(name, X, "SPAMS", train_spams) for name, X in tables.items()]
    rows.append(compare(names[0], tables[names[0]], "scikit-learn", train_scikit_learn))
    print_environment("spams-bin")
    print_table(rows)
    tracemalloc.start()
    fit(tables["simulated"])
    print(f"Peak allocation at 123 x 54,675: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
