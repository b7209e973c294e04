"""The solver behind sparse coding: equation 1 and Algorithm 2.1 of Nie et al. (2015).

    minimise  Σ_i ½ |P_i(x_i - D z_i)|² + λ_i |z_i|₁   with every atom of D in the unit ball,

where x_i is a feature and P_i keeps its observed cells. Features are visited one by one, as in the
paper. But its full pass over the atoms is one matrix product per batch of features, after which
coordinate descent visits only the atoms that can enter the code.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers
from omisig.core.jit import kernel
from omisig.modules.kmeans import spread_out

_BATCH = 128
_REPAIRS, _RESEEDING_POOL = 3, 256
# With few trials, noise leaves some true modules without a first atom.
_SEEDING_TRIALS = 40
# While the dictionary moves, a code gets this many new atoms and sweeps per visit.
_NEW_ATOMS, _SWEEPS = 6, 2
# The paper's step, 1 / H_jj, shrinks so fast that the atoms stall. Weighting epoch t by t to this
# power in H keeps them moving.
_FORGETTING = 3
# Atoms with a zero weight are looked at again only every so many sweeps.
_FULL_SWEEP_EVERY = 8
_FINAL_SWEEPS, _FINAL_TOLERANCE = 1000, 1e-4
# Vector loops are quickest without a remainder.
_LANES = 32


class Codes(NamedTuple):
    """Feature i has `weights[i, :sizes[i]]` on the atoms `atoms[i, :sizes[i]]`."""

    atoms: Integers
    weights: Floats
    sizes: Integers

    def matrix(self, n_atoms: int) -> sparse.csc_array:
        used = np.arange(self.sizes.max()) < self.sizes[:, None]
        weights, atoms = (part[:, : used.shape[1]][used] for part in (self.weights, self.atoms))
        entries = (weights.astype(float), atoms.astype(np.int64), np.r_[0, self.sizes.cumsum()])
        return sparse.csc_array(entries, shape=(n_atoms, len(self.sizes)))


class Solution(NamedTuple):
    atoms: Floats
    """Atoms by samples."""
    codes: sparse.csc_array
    """Atoms by features."""
    objective: Floats
    """Per feature, for each epoch and then for the exact codes."""
    unexplained: float
    """The mean squared residual of a feature."""


def learn_dictionary(
    features: Floats,
    penalties: Floats,
    n_atoms: int,
    max_epochs: int,
    tol: float,
    rng: np.random.Generator,
) -> Solution:
    """`features` is features by samples, with NaN in the gaps."""
    n_features, n_samples = features.shape
    signals = np.full((n_features, -(-n_samples // _LANES) * _LANES), np.nan, np.float32)
    signals[:, :n_samples] = features
    penalties = penalties.astype(np.float32)
    atoms = _unit_rows(
        signals[spread_out(signals, n_atoms, _SEEDING_TRIALS, rng, either_sign=True)]
    )
    width = min(n_atoms, 2 * n_samples + _NEW_ATOMS)
    codes = Codes(
        np.zeros((n_features, width), np.uint32),
        np.zeros((n_features, width), np.float32),
        np.zeros(n_features, np.int64),
    )
    curvature, losses = np.zeros(n_atoms, np.float32), np.zeros((2, n_features))
    objective: list[float] = []
    repairs, age = _REPAIRS, 0
    for _ in range(max_epochs):
        curvature *= (age / (age + 1)) ** _FORGETTING
        order = rng.permutation(n_features)
        _visit(signals, penalties, order, atoms, curvature, *codes, losses, True)
        objective.append(float(losses.sum()) / n_features)
        age += 1
        if age > 3 and objective[-2] - objective[-1] < tol * objective[-1]:
            if not repairs or not _reseed(signals, penalties, atoms, curvature, codes, losses[0]):
                break
            repairs, age = repairs - 1, 1
    _visit(signals, penalties, np.arange(n_features), atoms, curvature, *codes, losses, False)
    objective.append(float(losses.sum()) / n_features)
    unexplained = 2 * float(losses[0].mean())
    return Solution(atoms[:, :n_samples], codes.matrix(n_atoms), np.array(objective), unexplained)


def _unit_rows(signals: Floats) -> Floats:
    filled = np.nan_to_num(signals)
    return filled / np.maximum(np.linalg.norm(filled, axis=1, keepdims=True), 1e-12)


def _reseed(
    signals: Floats,
    penalties: Floats,
    atoms: Floats,
    curvature: Floats,
    codes: Codes,
    errors: Floats,
) -> bool:
    """Move dead and redundant atoms to features that are left unexplained, where that gains more.

    Gradient steps cannot leave a state in which two atoms share a module and another has none.
    """
    matrix = codes.matrix(len(atoms))
    likeness = (atoms @ atoms.T) ** 2
    np.fill_diagonal(likeness, 0)
    worth = (matrix**2).sum(axis=1) * (1 - likeness.max(axis=1)) / 2
    worst = np.argsort(-errors, kind="stable")[:_RESEEDING_POOL]
    residuals = np.nan_to_num(signals[worst] - matrix[:, worst].T @ atoms)
    directions = _unit_rows(residuals)
    for _ in range(3):  # One feature's residual is noisy, so average it with those like it.
        pulls = directions @ residuals.T
        directions = _unit_rows((pulls * np.abs(pulls)) @ residuals)
    gains = np.maximum(np.abs(directions @ residuals.T) - penalties[worst], 0) ** 2 / 2
    moved = False
    while gains.sum(axis=1).max() > worth.min():
        best, atom = gains.sum(axis=1).argmax(), worth.argmin()
        atoms[atom], curvature[atom], moved = directions[best], 0, True
        gains[:, gains[best] > 0] = 0
        worth[[atom, likeness[atom].argmax()]] = np.inf
    return moved


@kernel
def _visit(
    signals: Floats,
    penalties: Floats,
    order: Integers,
    atoms: Floats,
    curvature: Floats,
    code_atoms: Integers,
    code_weights: Floats,
    code_sizes: Integers,
    losses: Floats,
    learning: bool,
) -> None:
    """One epoch. Unless `learning`, the atoms stay fixed, and each code is solved exactly.

    `losses` receives each feature's squared-error term and its penalty term.
    """
    n_atoms, length = atoms.shape
    width, zero = code_atoms.shape[1], np.float32(0)
    residuals, masks = (
        np.zeros((_BATCH, length), np.float32),
        np.empty((_BATCH, length), np.float32),
    )
    pulls, start_residual = np.empty((_BATCH, n_atoms), np.float32), np.empty(length, np.float32)
    # The atoms in play for one feature: their numbers, weights, and cells under its mask.
    active, weights = np.empty(n_atoms, np.uint32), np.empty(n_atoms, np.float32)
    masked, energy = np.empty((n_atoms, length), np.float32), np.empty(n_atoms, np.float32)
    candidates = np.empty(n_atoms + 1, np.uint32)
    for first in range(0, len(order), _BATCH):
        batch = order[first : first + _BATCH]
        for row, feature in enumerate(batch):
            for cell in range(length):
                value = signals[feature, cell]
                residuals[row, cell] = value if value == value else zero
                masks[row, cell] = value == value
            for place in range(code_sizes[feature]):
                atom, weight = code_atoms[feature, place], code_weights[feature, place]
                for cell in range(length):
                    residuals[row, cell] -= weight * atoms[atom, cell] * masks[row, cell]
        np.dot(residuals, atoms.T, pulls)

        for row, feature in enumerate(batch):
            penalty, n_active, n_ready = penalties[feature], code_sizes[feature], 0
            for cell in range(length):
                start_residual[cell] = residuals[row, cell]
                value = signals[feature, cell]
                residuals[row, cell] = value if value == value else zero
            for place in range(n_active):
                active[place], weights[place] = (
                    code_atoms[feature, place],
                    code_weights[feature, place],
                )
                pulls[row, active[place]] = np.nan  # In play: no comparison picks it again.
            n_candidates = 0
            for atom in range(n_atoms):
                candidates[n_candidates] = atom
                n_candidates += abs(pulls[row, atom]) > penalty
            for _ in range(min(n_candidates, _NEW_ATOMS)):
                strongest, pull = np.uint32(0), zero
                for place in range(n_candidates):
                    size = abs(pulls[row, candidates[place]])
                    strongest = candidates[place] if size > pull else strongest
                    pull = size if size > pull else pull
                active[n_active], weights[n_active], pulls[row, strongest] = strongest, 0, np.nan
                n_active += 1

            while n_ready < n_active:
                for place in range(n_ready, n_active):
                    atom, weight, total = active[place], weights[place], zero
                    for cell in range(length):
                        value = atoms[atom, cell] * masks[row, cell]
                        masked[place, cell] = value
                        residuals[row, cell] -= weight * value
                        total += value * value
                    energy[place] = max(total, np.float32(1e-12))
                n_ready = n_active
                for sweep in range(_SWEEPS if learning else _FINAL_SWEEPS):
                    largest = zero
                    for place in range(n_active):
                        if sweep % _FULL_SWEEP_EVERY and weights[place] == 0:
                            continue
                        pull = weights[place] * energy[place]
                        for cell in range(length):
                            pull += masked[place, cell] * residuals[row, cell]
                        new = (pull - min(max(pull, -penalty), penalty)) / energy[place]
                        change, weights[place] = new - weights[place], new
                        if change != 0:
                            largest = max(largest, abs(change))
                            for cell in range(length):
                                residuals[row, cell] -= change * masked[place, cell]
                    if largest < _FINAL_TOLERANCE and sweep % _FULL_SWEEP_EVERY == 0:
                        break
                if learning:
                    break
                # An atom's pull has changed by no more than the residual has, so few need a look.
                moved = zero
                for cell in range(length):
                    moved += (residuals[row, cell] - start_residual[cell]) ** 2
                reach = penalty - np.sqrt(moved)
                for atom in range(n_atoms):
                    if abs(pulls[row, atom]) > reach:
                        pull = zero
                        for cell in range(length):
                            pull += atoms[atom, cell] * residuals[row, cell]
                        if abs(pull) > penalty:
                            active[n_active], weights[n_active], pulls[row, atom] = atom, 0, np.nan
                            n_active += 1

            size, spent, squares = 0, zero, zero
            for place in range(n_active):
                atom, weight = active[place], weights[place]
                if weight == 0 or size == width:
                    continue
                code_atoms[feature, size], code_weights[feature, size] = atom, weight
                size += 1
                spent += abs(weight)
                if learning:
                    curvature[atom] += weight * weight
                    step, norm = weight / (curvature[atom] + weight * weight), zero
                    for cell in range(length):
                        atoms[atom, cell] += step * residuals[row, cell]
                        norm += atoms[atom, cell] * atoms[atom, cell]
                    shrink = np.float32(1) / np.sqrt(max(norm, np.float32(1)))
                    for cell in range(length):
                        atoms[atom, cell] *= shrink
            for cell in range(length):
                squares += residuals[row, cell] * residuals[row, cell]
            code_sizes[feature], losses[0, feature], losses[1, feature] = (
                size,
                squares / 2,
                penalty * spent,
            )
