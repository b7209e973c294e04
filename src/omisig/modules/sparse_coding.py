"""Sparse coding of the features, with missing values masked (Nie et al., 2015)."""

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.modules.base import Modules, module_count
from omisig.modules.dictionary import Dictionary
from omisig.modules.sharing import assign_modules
from omisig.operations import Operation
from omisig.operations.gaps import FillFromBasis
from omisig.operations.modules import EncodeModules
from omisig.settings import Alpha, Count, checked

_SMALLEST_RIDGE = 0.05
_LEAST_VARIANCE = 0.05


class SparseCoding(Modules):
    """Write each feature as a sparse combination of modules. Gaps are never imputed.

    Features are centred and scaled to unit norm, so `alpha`, the paper's lambda, is the correlation
    that a feature needs with a module to join it. A feature with gaps has the norm and the penalty
    of its share of observed cells, which keeps that meaning.

    `transform` freezes the codes and finds each sample's row by ridge regression on its observed
    cells, for training and new samples alike.

    Given several blocks (a dict of tables), each block weighs the same whatever its width. Modules
    are first learned freely. Those without significant support in a second block are then closed
    to the other blocks, and learning goes on.

    Parameters
    ----------
    n_modules
        None means 100, or half the features if that is fewer. There are never more than features.
    tol
        Stop when an epoch lowers the objective by less than this share.

    Attributes
    ----------
    dictionary_
        Training samples by modules: the paper's D. A model file does not hold it.
    codes_, sparse_codes_
        Modules by features: the paper's Z, dense and in CSC form.
    module_blocks_
        For each module, the number of the one block that it belongs to, or -1 if it is shared.
    outliers_
        The positions of the features that are in no module.
    objective_
        Equation 1 per feature, for each epoch and last for the final, exact codes.
    """

    _features_per_module = 2

    def __init__(
        self,
        n_modules: int | None = None,
        alpha: float = 0.2,
        max_iter: int = 100,
        tol: float = 5e-4,
        random_state: int | None = None,
    ) -> None:
        self.n_modules = n_modules
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def learn(self, data: Matrix) -> Operation:
        return self._encoder(data)

    def _encoder(self, data: Matrix) -> EncodeModules:
        alpha, max_iter = (
            checked(Alpha, self.alpha, "alpha"),
            checked(Count, self.max_iter, "max_iter"),
        )
        summary, (n_samples, n_features) = data.summary, data.values.shape
        norm = summary.divisor * np.sqrt(n_samples)
        self.n_modules_ = module_count(self.n_modules, n_features, self._features_per_module)
        scaled, blocks = data.values - summary.mean, data.block_numbers
        scaled /= norm
        penalties, rng = (
            alpha * summary.observed / n_samples,
            np.random.default_rng(self.random_state),
        )
        solver = Dictionary(scaled.T, penalties, blocks, self.n_modules_, rng)
        solver.descend(max_iter, self.tol)
        if data.blocks is not None:
            solver.restrict(assign_modules(scaled, solver.codes(), blocks))
            solver.descend(max_iter, self.tol, repairs=0)
        solver.solve_codes()
        codes, self.module_blocks_ = solver.codes(), solver.atom_blocks
        if not codes.nnz:
            raise InputError(
                f"With alpha = {alpha} and {n_samples} sample{'s' * (n_samples > 1)}, every code "
                "is zero. Lower alpha, and check that the features vary."
            )
        signs = np.where(codes.sum(axis=1) < 0, -1.0, 1.0)
        self.dictionary_ = solver.atoms[:, :n_samples].T * signs
        self.sparse_codes_ = sparse.csc_array(codes * signs[:, None])
        self.objective_, self.n_iter_ = np.array(solver.objective), len(solver.objective) - 1
        # Noise over prior variance: an atom's cells have variance 1 / n, the noise unexplained / n.
        ridge = max(2 * float(solver.losses[0].mean()), _SMALLEST_RIDGE)
        return EncodeModules(summary.mean, norm, self.sparse_codes_, ridge)

    @property
    def codes_(self) -> Floats:
        return self.sparse_codes_.toarray()

    @property
    def outliers_(self) -> Integers:
        return np.flatnonzero(np.diff(self.sparse_codes_.indptr) == 0)


class SparseCodingImputer(SparseCoding):
    """Fill each gap from the sample's modules and the feature's code.

    By default there is at most one module per ten features: a module that is little more than one
    feature says nothing when that feature is missing.
    """

    _features_per_module = 10

    def learn(self, data: Matrix) -> Operation:
        encoder = self._encoder(data)
        # Modules correlate, so those that a sample shows say something of those it lacks.
        correlations = _module_correlations(self.dictionary_, self.sparse_codes_, data.values)
        variances, axes = np.linalg.eigh(correlations)
        basis = (axes * np.sqrt(variances.clip(_LEAST_VARIANCE))).T @ self.sparse_codes_
        return FillFromBasis(encoder.mean, encoder.norm, basis, encoder.ridge)

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names


def _module_correlations(atoms: Floats, codes: sparse.csc_array, values: Floats) -> Floats:
    """Over the samples that show both modules, less what chance would give.

    A sample counts by the share of each module's members that it has. The shrinkage is the
    non-negative garrote, at the threshold that noise in one module's correlations rarely passes.
    """
    energy = codes**2
    shown = (energy @ ~np.isnan(values.T)).T / energy.sum(axis=1).clip(1e-12)
    spread = (atoms**2 * shown).T @ shown
    r = (atoms * shown).T @ (atoms * shown) / np.sqrt(spread * spread.T).clip(1e-12)
    by_chance = 2 * np.log(len(r)) * (1 - r**2) ** 2 / (shown.T @ shown).clip(1)
    r *= (1 - by_chance / (r**2).clip(1e-12)).clip(0)
    np.fill_diagonal(r, 1)
    return r
