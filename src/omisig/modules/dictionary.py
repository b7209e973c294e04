"""The solver behind sparse coding: equation 1 of Nie et al. (2015), with blocks.

    minimise  Σ_i w_i (½ |P_i(x_i - D z_i)|² + λ_i |z_i|₁)   with every atom of D in the unit ball,

where x_i is a feature and P_i keeps its observed cells. The importance w_i gives each block of
features the same total weight. An atom is shared, or open to one block's features only.
"""

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers
from omisig.modules.coding_pass import NEW_ATOMS, SHARED, visit
from omisig.modules.kmeans import spread_out

_REPAIRS, _RESEEDING_POOL = 3, 256
# With few trials, noise leaves some true modules without a first atom.
_SEEDING_TRIALS = 40
# The paper's step, 1 / H_jj, shrinks so fast that the atoms stall. Weighting epoch t by t to this
# power in H keeps them moving.
_FORGETTING = 3
# Vector loops are quickest without a remainder.
_LANES = 32


def _unit_rows(signals: Floats) -> Floats:
    filled = np.nan_to_num(signals)
    return filled / np.maximum(np.linalg.norm(filled, axis=1, keepdims=True), 1e-12)


class Dictionary:
    """`features` is features by samples, with NaN in the gaps. `blocks` numbers each one's block."""

    def __init__(
        self,
        features: Floats,
        penalties: Floats,
        blocks: Integers,
        n_atoms: int,
        rng: np.random.Generator,
    ) -> None:
        n_features, self.n_samples = features.shape
        self.signals = np.full(
            (n_features, -(-self.n_samples // _LANES) * _LANES), np.nan, np.float32
        )
        self.signals[:, : self.n_samples] = features
        self.penalties, self.blocks, self.rng = penalties.astype(np.float32), blocks, rng
        importance = 1 / np.bincount(blocks)[blocks]
        self.importance = (importance / importance.mean()).astype(np.float32)
        self.atoms = _unit_rows(self.signals[self._seeds(n_atoms)])
        self.atom_blocks, self.curvature = np.full(n_atoms, SHARED), np.zeros(n_atoms, np.float32)
        # Feature i has the weights `code_weights[i, :code_sizes[i]]` on those `code_atoms`.
        shape = (n_features, min(n_atoms, 2 * self.n_samples + NEW_ATOMS))
        self.code_atoms, self.code_weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
        self.code_sizes, self.losses = np.zeros(n_features, np.int64), np.zeros((2, n_features))
        self.objective: list[float] = []

    def _seeds(self, n_atoms: int) -> Integers:
        """Spread-out features, from each block in turn until it runs out."""
        places = np.concatenate([np.arange(size) for size in np.bincount(self.blocks)])
        turns = np.sort(self.blocks)[np.argsort(places, kind="stable")[:n_atoms]]
        seeds = []
        for block, count in zip(*np.unique(turns, return_counts=True), strict=True):
            members = np.flatnonzero(self.blocks == block)
            own = self.signals if len(members) == len(self.signals) else self.signals[members]
            seeds.append(
                members[spread_out(own, count, _SEEDING_TRIALS, self.rng, either_sign=True)]
            )
        return np.concatenate(seeds)

    def _visit(self, order: Integers, learning: bool) -> None:
        features = (self.signals, self.penalties, self.importance, self.blocks, order)
        codes = (self.code_atoms, self.code_weights, self.code_sizes)
        visit(
            *features, self.atoms, self.atom_blocks, self.curvature, *codes, self.losses, learning
        )
        self.objective.append(float(np.mean(self.losses.sum(axis=0) * self.importance)))

    def descend(self, max_epochs: int, tol: float, repairs: int = _REPAIRS) -> None:
        age = 0
        for _ in range(max_epochs):
            self.curvature *= (age / (age + 1)) ** _FORGETTING
            self._visit(self.rng.permutation(len(self.signals)), learning=True)
            age += 1
            if age > 3 and self.objective[-2] - self.objective[-1] < tol * self.objective[-1]:
                if not repairs or not self._reseed():
                    break
                repairs, age = repairs - 1, 1

    def restrict(self, atom_blocks: Integers) -> None:
        """From now on, open these atoms to one block only."""
        self.atom_blocks, self.code_sizes[:] = atom_blocks, 0
        for block in np.unique(atom_blocks[atom_blocks != SHARED]):
            present = np.isfinite(self.signals[self.blocks == block]).any(axis=0)
            self.atoms[atom_blocks == block] = _unit_rows(
                self.atoms[atom_blocks == block] * present
            )

    def solve_codes(self) -> None:
        self._visit(np.arange(len(self.signals)), learning=False)

    def codes(self) -> sparse.csc_array:
        """Atoms by features."""
        used = np.arange(self.code_sizes.max()) < self.code_sizes[:, None]
        weights, atoms = (
            part[:, : used.shape[1]][used] for part in (self.code_weights, self.code_atoms)
        )
        entries = (
            weights.astype(float),
            atoms.astype(np.int64),
            np.r_[0, self.code_sizes.cumsum()],
        )
        return sparse.csc_array(entries, shape=(len(self.atoms), len(self.signals)))

    def _reseed(self) -> bool:
        """Move dead and redundant atoms to features that are left unexplained, where that gains more.

        Gradient steps cannot leave a state in which two atoms share a module and another has none.
        """
        codes, likeness = self.codes(), (self.atoms @ self.atoms.T) ** 2
        np.fill_diagonal(likeness, 0)
        worth = (codes**2 @ self.importance) * (1 - likeness.max(axis=1)) / 2
        worst = np.argsort(-self.losses[0] * self.importance, kind="stable")[:_RESEEDING_POOL]
        residuals = np.nan_to_num(self.signals[worst] - codes[:, worst].T @ self.atoms)
        directions = _unit_rows(residuals)
        for _ in range(3):  # One feature's residual is noisy, so average it with those like it.
            pulls = directions @ residuals.T
            directions = _unit_rows((pulls * np.abs(pulls)) @ residuals)
        excess = np.maximum(np.abs(directions @ residuals.T) - self.penalties[worst], 0)
        gains, moved = self.importance[worst] * excess**2 / 2, False
        while gains.sum(axis=1).max() > worth.min():
            best, atom = gains.sum(axis=1).argmax(), worth.argmin()
            self.atoms[atom], self.curvature[atom], moved = directions[best], 0, True
            gains[:, gains[best] > 0] = 0
            worth[[atom, likeness[atom].argmax()]] = np.inf
        return moved
