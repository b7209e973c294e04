"""The markers' values, in the forms that charts need."""

from base64 import b64encode
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from omisig.core.arrays import Floats, fill_gaps
from omisig.core.matrix import Matrix
from omisig.dataset.selection import Dataset
from omisig.learners.classic import balanced_problem
from omisig.markers.signature import Signature
from omisig.results.tables import RunTables

TOP_MODULES = 15
_PLOTTED_MARKERS, _PLOTTED_SAMPLES = 8, 600
_HEAT_MAP_MARKERS, _HEAT_MAP_SAMPLES = 30, 150
# So many values, at a byte each, keep the page under 10 MB. The highest byte marks a gap.
_PACKED_VALUES, _FEWEST_PACKED, GAP = 2_600_000, 5, 255
_PLS_COMPONENTS = 2


def with_values(tables: RunTables, data: Dataset, signature: Signature) -> RunTables:
    """`tables` has the markers, best first."""
    leading = tables.markers.dropna(subset="p_value")["feature"]
    plotted = signature.logged[leading.head(_PLOTTED_MARKERS)]
    heat = signature.module_values[signature.modules["module"].head(TOP_MODULES)]
    return replace(
        tables,
        marker_values=_by_sample(data, plotted, "feature", _PLOTTED_SAMPLES),
        module_values=_by_sample(data, heat, "module", _HEAT_MAP_SAMPLES),
        heat_map=_clustered(data, signature.logged[leading.head(_HEAT_MAP_MARKERS)]),
        packed_values=_packed(data, signature.logged),
    )


def _by_sample(data: Dataset, values: pd.DataFrame, kind: str, most: int) -> pd.DataFrame:
    """Long form, for an even spread of at most `most` samples."""
    rows = np.unique(np.linspace(0, len(values) - 1, most).astype(int))
    index = pd.MultiIndex.from_arrays(
        [data.samples.index, data.group_names], names=["sample_id", "group"]
    )
    table = values.set_axis(index).iloc[rows].rename_axis(columns=kind)
    return table.stack().dropna().rename("value").reset_index()


def _order(points: Floats) -> np.ndarray:
    """The leaves of Ward's tree."""
    return leaves_list(linkage(points, "ward")) if len(points) > 1 else np.arange(len(points))


def _clustered(data: Dataset, logged: pd.DataFrame) -> pd.DataFrame:
    """Standardised, with features in the order of their tree, and each sample's `place` in its own."""
    standardised = pd.DataFrame(
        Matrix(np.ascontiguousarray(logged)).standardised, columns=logged.columns
    )
    features = standardised.columns[_order(standardised.fillna(0).clip(-3, 3).to_numpy().T)]
    table = _by_sample(data, standardised[features], "feature", _HEAT_MAP_SAMPLES)
    if table.empty:
        return table
    wide = table.pivot(index="sample_id", columns="feature", values="value").fillna(0).clip(-3, 3)
    places = pd.Series(range(len(wide)), wide.index[_order(wide.to_numpy())])
    rows = pd.Series(range(len(features)), features)
    return table.assign(place=table["sample_id"].map(places), row=table["feature"].map(rows))


def _packed(data: Dataset, logged: pd.DataFrame) -> pd.DataFrame:
    """For each feature and side, its sorted values as bytes between its lowest and its highest.

    A wide table keeps only some, evenly spaced by rank, which leaves the shape as it is.
    """
    values = logged.to_numpy()
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    share, columns = min(1, _PACKED_VALUES / values.size), {}
    for number, side in enumerate(data.sides.categories):
        own = np.sort(values[np.asarray(data.sides == side)], axis=0)
        if share < 1 and len(own):
            kept = min(len(own), max(_FEWEST_PACKED, int(share * len(own))))
            last = np.maximum(np.isfinite(own).sum(axis=0) - 1, 0)
            own = np.take_along_axis(
                own, np.outer(np.linspace(0, 1, kept), last).round().astype(int), 0
            )
        levels = (own - low) / np.maximum(high - low, 1e-12) * (GAP - 1)
        codes = fill_gaps(levels.round(), GAP).T.astype(np.uint8, order="C")
        columns[f"side_{number}"] = [b64encode(row).decode() for row in codes]
    return pd.DataFrame({"feature": logged.columns, "low": low, "high": high, **columns})


def with_pls(
    tables: RunTables, data: Dataset, signature: Signature, standardised: Floats
) -> RunTables:
    """The first two components' scores on all samples, and each feature's importance in them (VIP)."""
    outcome = data.outcome
    rows, target, centre = balanced_problem(standardised, outcome, np.ones(len(outcome)))
    left, target = standardised - centre, target.reshape(len(rows), -1)
    scores, weights, explained = np.zeros((len(rows), _PLS_COMPONENTS)), [], []
    for number in range(_PLS_COMPONENTS):
        pulls = rows.T @ target
        weight = pulls @ np.linalg.eigh(pulls.T @ pulls)[1][:, -1]
        weight *= np.sign(weight @ pulls[:, 0] or 1) / max(float(np.linalg.norm(weight)), 1e-12)
        component, scores[:, number] = rows @ weight, left @ weight
        energy = max(float(component @ component), 1e-12)
        loading = component @ rows / energy
        rows, left = (
            rows - np.outer(component, loading),
            left - np.outer(scores[:, number], loading),
        )
        weights.append(weight)
        explained.append(((component @ target) ** 2).sum() / energy)
    vip = np.sqrt(len(centre) * (np.square(weights).T @ explained) / max(sum(explained), 1e-12))
    placed = {"group": data.group_names, "component_1": scores[:, 0], "component_2": scores[:, 1]}
    importance = pd.DataFrame({"feature": signature.logged.columns, "vip": vip})
    return replace(
        tables,
        pls_scores=pd.DataFrame(placed, data.samples.index).reset_index(),
        pls_vip=importance.sort_values("vip", ascending=False, ignore_index=True),
    )
