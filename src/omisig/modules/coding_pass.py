"""One pass of Algorithm 2.1 over the features.

Features are visited one by one, as in the paper. But its full pass over the atoms is one matrix
product per batch of features, after which coordinate descent visits only the atoms that can enter.
"""

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.jit import kernel

SHARED = -1
_BATCH = 128
# While the dictionary moves, a code gets this many new atoms and sweeps per visit.
NEW_ATOMS, _SWEEPS = 6, 2
# Atoms with a zero weight are looked at again only every so many sweeps.
_FULL_SWEEP_EVERY = 8
_FINAL_SWEEPS, _FINAL_TOLERANCE = 1000, 1e-4


@kernel
def visit(
    signals: Floats,
    penalties: Floats,
    importance: Floats,
    feature_blocks: Integers,
    order: Integers,
    atoms: Floats,
    atom_blocks: Integers,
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
    is_restricted = atom_blocks.max() != SHARED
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
            block = feature_blocks[feature]
            for atom in range(n_atoms if is_restricted else 0):
                if atom_blocks[atom] != SHARED and atom_blocks[atom] != block:
                    pulls[row, atom] = np.nan
            n_candidates = 0
            for atom in range(n_atoms):
                candidates[n_candidates] = atom
                n_candidates += abs(pulls[row, atom]) > penalty
            for _ in range(min(n_candidates, NEW_ATOMS)):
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
                    pull = importance[feature] * weight
                    curvature[atom] += pull * weight
                    step, norm = pull / (curvature[atom] + pull * weight), zero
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
