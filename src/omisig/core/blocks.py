"""Several tables of the same subjects, as one table that remembers its blocks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from omisig.core.arrays import Mask
from omisig.errors import InputError, listing
from omisig.spelling import respelled

# Each block's name, and its features' own names.
Layout = dict[str, list[str]]


def as_blocks(X: Any) -> dict[str, pd.DataFrame] | None:
    """From a dict or list of DataFrames, or one whose columns have the two levels block and feature."""
    if isinstance(X, pd.DataFrame):
        return (
            {str(name): X[name] for name in X.columns.unique(0)} if X.columns.nlevels == 2 else None
        )
    if isinstance(X, list | tuple) and X and isinstance(X[0], pd.DataFrame):
        X = {f"block {number}": table for number, table in enumerate(X, start=1)}
    if not isinstance(X, Mapping) or sparse.issparse(X):
        return None
    if not X or not all(isinstance(table, pd.DataFrame) for table in X.values()):
        raise InputError("Each block must be a DataFrame, with the samples' ids as its index.")
    return {str(name): table for name, table in X.items()}


def layout_of(tables: Mapping[str, pd.DataFrame]) -> Layout:
    return {name: list(map(str, table.columns)) for name, table in tables.items()}


def joint_names(layout: Layout) -> pd.Series:
    """By block and own name. A name that several blocks use becomes "block:name"."""
    pairs = pd.MultiIndex.from_tuples([(block, name) for block in layout for name in layout[block]])
    blocks, names = pairs.get_level_values(0), pairs.get_level_values(1)
    return pd.Series(names.where(~names.duplicated(keep=False), blocks + ":" + names), pairs)


def block_mask(layout: Layout, features: pd.Index) -> Mask:
    """Blocks by `features`, which go by their joint names. A block with none of them is left out."""
    names = joint_names(layout)
    mask = np.array([features.isin(names[block]) for block in layout if layout[block]])
    return mask[mask.any(axis=1)]


def side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For the union of the samples. The columns have the two levels block and feature."""
    for block, table in tables.items():
        ids = table.index
        if not ids.is_unique and not all(ids.equals(one.index) for one in tables.values()):
            raise InputError(
                f"Block {block!r} repeats the samples {listing(ids[ids.duplicated()])}."
            )
    return pd.concat(tables, axis=1, names=["block", "feature"], sort=False)


def join(tables: Mapping[str, pd.DataFrame], layout: Layout) -> pd.DataFrame:
    """Side by side, with only the layout's features, by their joint names."""
    if unknown := [name for name in tables if name not in layout]:
        raise InputError(f"The model has no block {listing(unknown)}, only {listing(layout)}.")
    names, parts = joint_names(layout), {}
    for block, table in tables.items():
        known = names[block].reindex(respelled(table.columns.map(str).tolist(), layout[block]))
        parts[block] = table.loc[:, known.notna().to_numpy()].set_axis(
            known.dropna().to_numpy(), axis=1
        )
    return side_by_side(parts).droplevel("block", axis=1).rename_axis(columns=None)


def check_overlap(tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        others = [other.index for key, other in tables.items() if key != name]
        if others and not any(table.index.isin(index).any() for index in others):
            raise InputError(
                f"Block {name!r} has no sample in common with the others: its ids look like "
                f"{listing(table.index[:2])}, and theirs like {listing(others[0][:2])}. Use the same "
                "id for a subject in every table."
            )
