"""Which classes and pathways hold more signal than the other measured features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

from omisig.core.arrays import Floats, Mask
from omisig.core.regression import simes
from omisig.markers.contrast import Contrast, q_values
from omisig.markers.stable import permuted_targets, unit_columns

SMALLEST_SET, LARGEST_SET = 3, 500
_PERMUTATIONS = 1999
_CELLS_AT_ONCE = 1 << 22


def enrich(
    sets: pd.DataFrame,
    markers: pd.DataFrame,
    contrasts: Sequence[Contrast],
    logged: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """Both tests for each set. `logged` holds the measured features, which are the background.

    Over-representation takes as hits the features that are stable or have q < 0.05.
    """
    names, members = _membership(sets, logged.columns)
    markers = markers.loc[logged.columns]
    is_hit = ((markers["q_value"] < 0.05) | markers["stable"]).to_numpy()
    size, hits = members.sum(axis=1).astype(int), (members @ is_hit).astype(int)
    over_p = stats.hypergeom.sf(hits - 1, len(is_hit), is_hit.sum(), size)
    rng, by_contrast = np.random.default_rng(seed), []
    for contrast in contrasts if len(names) else ():
        residuals = unit_columns(contrast.residuals(contrast.rows(logged.to_numpy())))
        by_contrast.append(rank_test(members, residuals, contrast, rng))
    rank_p = simes(np.column_stack(by_contrast)) if by_contrast else over_p
    table = names.assign(
        measured=size,
        hits=hits,
        expected_hits=size * is_hit.mean(),
        mean_effect=members @ markers["effect_size"].fillna(0).to_numpy() / size,
        over_representation_p=over_p,
        over_representation_q=q_values(over_p),
        rank_p=rank_p,
        rank_q=q_values(rank_p),
        leading=[
            _leading(row, markers["p_value"])
            for row in np.split(members.indices, members.indptr[1:])[:-1]
        ],
    )
    return table.sort_values(["rank_p", "over_representation_p"], kind="stable", ignore_index=True)


def _leading(positions: np.ndarray, p_values: pd.Series) -> str:
    return "; ".join(p_values.index[positions[np.argsort(p_values.to_numpy()[positions])[:5]]])


def _membership(sets: pd.DataFrame, features: pd.Index) -> tuple[pd.DataFrame, sparse.csr_array]:
    """Sets by features. Of a source's sets with the same measured members, the first stands for all."""
    sets = sets.assign(position=features.get_indexer(sets["feature"])).query("position >= 0")
    members = sets.groupby(["source", "set"], sort=False)["position"].agg(frozenset).reset_index()
    sizes = members["position"].map(len)
    members = members[sizes.between(SMALLEST_SET, min(LARGEST_SET, len(features) - 1))]
    members = members.drop_duplicates(["source", "position"])
    rows = [sorted(positions) for positions in members["position"]]
    columns, starts = np.concatenate([[], *rows]).astype(int), np.cumsum([0, *map(len, rows)])
    matrix = sparse.csr_array(
        (np.ones(len(columns)), columns, starts), shape=(len(rows), len(features))
    )
    return members[["source", "set"]].reset_index(drop=True), matrix


def rank_test(
    members: sparse.csr_array, residuals: Floats, contrast: Contrast, rng: np.random.Generator
) -> Floats:
    """A set's score is the sum of -log(rank / features) of its members' correlations with the group.

    Permuting the labels leaves the members' correlations with each other in the null.
    """
    n_features = residuals.shape[1]
    targets = permuted_targets(contrast, _PERMUTATIONS, rng)
    by_rank = -np.log(np.arange(1, n_features + 1) / (n_features + 1))

    def set_scores(correlations: Floats) -> Floats:
        points = np.empty(correlations.shape)
        np.put_along_axis(points, np.argsort(-correlations, axis=1), by_rank, axis=1)
        return points @ members.T

    chunks = np.array_split(targets, 1 + len(targets) * n_features // _CELLS_AT_ONCE)
    null = np.vstack([set_scores(np.abs(chunk @ residuals)) for chunk in chunks])
    observed = set_scores(contrast.correlations(residuals)[None])[0]
    exceedances = (null >= observed - 1e-9).sum(axis=0)
    p = (1 + exceedances) / (1 + _PERMUTATIONS)
    # Among thousands of sets, the smallest p that counting can give would never pass the FDR.
    rare: Mask = exceedances == 0
    if rare.any():
        null = null[:, rare]
        skew = np.maximum(stats.skew(null), 0)
        tail = stats.pearson3.sf(observed[rare], skew, null.mean(axis=0), null.std(axis=0))
        p[rare] = np.minimum(tail, p[rare]).clip(1e-12)
    return p


def class_purity(members: pd.DataFrame, classes: pd.Series, seed: int) -> pd.DataFrame:
    """For each module: its commonest class, that class's share, and the same for random features."""
    rng, known = np.random.default_rng(seed), classes[classes != ""]
    totals, rows = known.value_counts().to_numpy(), {}
    for module, features in members.groupby("module")["feature"]:
        counts = known.reindex(features).value_counts()
        if counts.sum() > 1:
            null = rng.multivariate_hypergeometric(totals, counts.sum(), _PERMUTATIONS).max(axis=1)
            p = (1 + (null >= counts.max()).sum()) / (1 + _PERMUTATIONS)
            rows[module] = (
                counts.idxmax(),
                counts.max() / counts.sum(),
                null.mean() / counts.sum(),
                p,
            )
    columns = ["main_class", "class_share", "share_by_chance", "class_p"]
    return pd.DataFrame(list(rows.values()), list(rows), columns)
