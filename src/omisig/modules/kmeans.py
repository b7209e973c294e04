"""K-means on the features: greedy k-means++ seeding, then Lloyd's iterations."""

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.jit import kernel
from omisig.modules.base import Clusters

# Seeding only has to spread the centres out, so a sample of the features is enough, and it is
# small enough to hold all their distances.
_SEEDING_POINTS_PER_MODULE = 4
_FEWEST_SEEDING_POINTS = 1000
_POINTS_AT_ONCE = 512


class KMeansModules(Clusters):
    """Cluster the standardised features by Euclidean distance. `labels_` holds their modules.

    Parameters
    ----------
    n_modules
        None means 100, or half the features if that is fewer.
    tol
        Stop when an iteration lowers the within-module sum of squares by less than this share.
    """

    def __init__(
        self,
        n_modules: int | None = None,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: int | None = None,
    ) -> None:
        self.n_modules = n_modules
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _cluster(self, features: Floats, n_modules: int) -> Integers:
        rng = np.random.default_rng(self.random_state)
        points = np.ascontiguousarray(features, dtype=np.float32)
        centres = points[spread_out(points, n_modules, 2 + int(np.log(n_modules)), rng)]
        labels = np.empty(len(points), np.int64)
        self.n_iter_ = lloyd(points, centres, labels, self.max_iter, self.tol)
        return labels


def spread_out(
    points: Floats, count: int, trials: int, rng: np.random.Generator, *, either_sign: bool = False
) -> Integers:
    """Which points to start from. With `either_sign`, a point and its negative are the same."""
    pool_size = max(_FEWEST_SEEDING_POINTS, _SEEDING_POINTS_PER_MODULE * count)
    chosen = rng.permutation(len(points))[:pool_size]
    pool = np.nan_to_num(points[chosen]) if either_sign else points[chosen]
    gram, draws = pool @ pool.T, rng.random((count, trials))
    return chosen[_seed(np.abs(gram, out=gram) if either_sign else gram, draws)]


@kernel
def _seed(gram: Floats, draws: Floats) -> Integers:
    """Of several points drawn by squared distance, take the one that lowers the total most."""
    n_points = len(gram)
    norms, nearest = np.empty(n_points, np.float32), np.empty(n_points, np.float32)
    for point in range(n_points):
        norms[point], nearest[point] = gram[point, point], np.inf
    seeds, cumulative = np.zeros(len(draws), np.int64), np.empty(n_points)
    for turn in range(len(draws)):
        lowest = np.float32(np.inf)
        for draw in draws[turn, : draws.shape[1] if turn else 0]:
            candidate = 0
            for point in range(n_points - 1):
                candidate += cumulative[point] < draw * cumulative[n_points - 1]
            total = np.float32(0)
            for point in range(n_points):
                distance = norms[point] + norms[candidate] - np.float32(2) * gram[candidate, point]
                total += min(distance, nearest[point])
            if total < lowest:
                lowest, seeds[turn] = total, candidate
        seed, running = seeds[turn], 0.0
        for point in range(n_points):
            distance = norms[point] + norms[seed] - np.float32(2) * gram[seed, point]
            nearest[point] = max(min(distance, nearest[point]), np.float32(0))
            running += nearest[point]
            cumulative[point] = running
    return seeds


@kernel
def lloyd(points: Floats, centres: Floats, labels: Integers, max_iter: int, tol: float) -> int:
    """Moves `centres`, fills `labels` and returns the number of iterations.

    A centre that loses all its points stays where it is.
    """
    n_points, n_dims = points.shape
    n_centres = len(centres)
    labels[:], counts = -1, np.zeros(n_centres)
    sums, half_norms = np.zeros((n_centres, n_dims)), np.empty(n_centres, np.float32)
    best, nearest = np.empty(_POINTS_AT_ONCE, np.float32), np.empty(_POINTS_AT_ONCE, np.int32)
    total = 0.0
    for value in points.ravel():
        total += float(value * value)
    previous = np.inf
    for iteration in range(1, max_iter + 1):
        for centre in range(n_centres):
            norm = np.float32(0)
            for dim in range(n_dims):
                norm += centres[centre, dim] * centres[centre, dim]
            half_norms[centre] = norm / 2
        inertia, moved = total, 0
        for start in range(0, n_points, _POINTS_AT_ONCE):
            products = centres @ points[start : start + _POINTS_AT_ONCE].T
            best[:] = -np.inf
            for centre in range(n_centres):
                for offset in range(products.shape[1]):
                    closeness = products[centre, offset] - half_norms[centre]
                    nearest[offset] = centre if closeness > best[offset] else nearest[offset]
                    best[offset] = max(closeness, best[offset])
            for offset in range(products.shape[1]):
                point, new, old = start + offset, nearest[offset], labels[start + offset]
                inertia -= 2 * best[offset]
                if new == old:
                    continue
                for dim in range(n_dims):
                    sums[new, dim] += points[point, dim]
                if old >= 0:
                    counts[old] -= 1
                    for dim in range(n_dims):
                        sums[old, dim] -= points[point, dim]
                counts[new] += 1
                labels[point] = new
                moved += 1
        if moved == 0 or previous - inertia < tol * inertia:
            return iteration
        previous = inertia
        for centre in range(n_centres):
            if counts[centre]:
                for dim in range(n_dims):
                    centres[centre, dim] = sums[centre, dim] / counts[centre]
    return max_iter
