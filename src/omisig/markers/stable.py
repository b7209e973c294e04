"""Which markers are stable, under a bound on the expected number of false selections.

A module's strength is the largest correlation with the group among its members and their mean, so
correlated members pool their evidence and a lone marker is not diluted. The bound is spent
equally on the modules and on the members of the stable ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers, Mask
from omisig.markers.contrast import Contrast
from omisig.selection.stability import complementary_halves

_PERMUTATIONS, _PAIRS_OF_HALVES = 1000, 50
_CORRELATIONS_AT_ONCE = 1 << 22
# A half-sample selects this many modules, or twice as many as met the bound if that is more.
_FEWEST_SELECTED = 15
# For each of the two steps. The rest allows for a false module that brings several members.
_SHARE_OF_BOUND = 0.4


@dataclass(frozen=True)
class Stability:
    expected_false: Floats
    """For each module: how many modules are as strong by chance, on average."""
    frequency: Floats
    """For each module: the share of half-samples that select it."""
    stable_modules: Mask
    stable_features: Mask
    index: float | None
    """Nogueira's stability of the half-samples' selections: 0 is chance, 1 is always the same."""


def permuted_targets(contrast: Contrast, count: int, rng: np.random.Generator) -> Floats:
    """Draws by rows: the group term, less its covariate part, shuffled or with flipped signs."""
    target = contrast.direction
    if contrast.paired:
        draws = target * rng.choice([-1.0, 1.0], (count, len(target)))
    else:
        draws = rng.permuted(np.tile(target, (count, 1)), axis=1)
    return contrast.residuals(draws.T).T


def unit_columns(values: Floats) -> Floats:
    return values / np.maximum(np.linalg.norm(values, axis=0), 1e-8)


class _Strengths:
    """The modules' strengths in one contrast."""

    def __init__(self, contrast: Contrast, values: Floats, modules: Integers) -> None:
        self.contrast, n_modules = contrast, modules.max() + 1
        features = unit_columns(contrast.residuals(contrast.rows(values)))
        members = sparse.csr_array((np.ones(len(modules)), (np.arange(len(modules)), modules)))
        owner = np.r_[modules, np.arange(n_modules)]
        order = np.argsort(owner, kind="stable")
        self.tested = np.hstack([features, unit_columns(features @ members)])[:, order]
        self.starts = np.searchsorted(owner[order], np.arange(n_modules))

    def observed(self) -> Floats:
        return np.maximum.reduceat(self.contrast.correlations(self.tested), self.starts)

    def of(self, targets: Floats) -> Floats:
        n_chunks = 1 + len(targets) * self.tested.shape[1] // _CORRELATIONS_AT_ONCE
        chunks = np.array_split(unit_columns(targets.T).T, n_chunks)
        best = [
            np.maximum.reduceat(np.abs(one @ self.tested), self.starts, axis=1) for one in chunks
        ]
        return np.vstack(best, dtype=np.float32)


def find_stable(
    contrasts: Sequence[Contrast],
    values: Floats,
    modules: Integers,
    p_values: Floats,
    bound: float,
    rng: np.random.Generator,
) -> Stability:
    """`modules` numbers each feature's module from 0, without gaps.

    With several contrasts, a module is as strong as in its best. They are permuted independently,
    which errs on the safe side.
    """
    n_modules, by_contrast = modules.max() + 1, []
    for contrast in contrasts:
        own = _Strengths(contrast, values, modules)
        draws = permuted_targets(contrast, _PERMUTATIONS, rng), _half_sample_targets(contrast, rng)
        by_contrast.append((own.observed(), *map(own.of, draws)))
    observed, null, by_half = (np.max(one, axis=0) for one in zip(*by_contrast, strict=True))
    null = null.ravel()
    null.sort()
    as_strong = len(null) - np.searchsorted(null, observed - 1e-6)
    expected_false = (1 + as_strong) / (1 + _PERMUTATIONS)
    strong = expected_false <= bound * _SHARE_OF_BOUND

    n_selected = max(min(_FEWEST_SELECTED, (n_modules + 1) // 2), 2 * strong.sum())
    cut = np.sort(by_half, axis=1)[:, -min(n_selected, n_modules), None]
    frequency = (by_half >= cut).mean(axis=0)
    stable_modules = strong & (frequency > 0.5)
    in_stable = stable_modules[modules]
    stable_features = in_stable & (p_values * in_stable.sum() <= bound * _SHARE_OF_BOUND)
    index = nogueira_index(frequency, len(by_half))
    return Stability(expected_false, frequency, stable_modules, stable_features, index)


def _half_sample_targets(contrast: Contrast, rng: np.random.Generator) -> Floats:
    """The group term with the other half of the rows set to zero."""
    target, rows = contrast.direction, np.arange(len(contrast.target))
    # Pairs have no groups to stratify by, so any two-way split does.
    sides = rows % 2 == 0 if contrast.paired else contrast.target > 0
    halves = complementary_halves(sides, rows, _PAIRS_OF_HALVES, rng)
    chosen = target[halves]
    targets = np.zeros((len(halves), len(target)))
    centred = chosen if contrast.paired else chosen - chosen.mean(axis=1, keepdims=True)
    np.put_along_axis(targets, halves, centred, axis=1)
    return targets


def nogueira_index(frequency: Floats, n_draws: int) -> float | None:
    """Nogueira, Sechidis and Brown (2018). None when everything is always selected."""
    chance = frequency.mean() * (1 - frequency.mean())
    if chance == 0:
        return None
    return float(1 - (frequency * (1 - frequency)).mean() * n_draws / (n_draws - 1) / chance)
