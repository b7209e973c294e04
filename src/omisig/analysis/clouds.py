"""Clusters of samples, and markers with two modes: a subtype, or a batch that no one recorded."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.extmath import randomized_svd

from omisig.analysis.confounding import basis_of, usable_columns
from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.modes import FEWEST_VALUES, find_valley
from omisig.dataset.selection import Dataset
from omisig.findings import Finding, note, warning
from omisig.markers.signature import Signature

_COMPONENTS, _MARKERS, _ENOUGH_FEATURES = 3, 8, 2000
_ALPHA, _LINKED_BELOW = 0.05, 0.01
# Each half of the features must put this share of the samples on the same side.
_AGREEMENT = 0.9
_COLUMNS = ["kind", "by", "among", "low", "high", "p_value", "goes_with", "explained"]
EVERYONE, _TWO_MODES = "all subjects", "two modes"
# Two normal curves whose means lie more SDs apart than this make two peaks.
_SDS_APART, _FEWEST_IN_A_CLOUD = 2, 8


class _Axis(NamedTuple):
    kind: str
    by: str
    among: str
    rows: Integers
    values: Floats
    halves: tuple[Floats, ...] = ()
    """The same, from each half of the features."""


def find_clouds(data: Dataset, signature: Signature) -> tuple[pd.DataFrame, list[Finding]]:
    """On each subject's first sample."""
    axes, rows, findings = list(_axes(data, signature)), [], []
    columns = usable_columns(data)
    for axis in axes:
        valley = find_valley(axis.values)
        is_known = np.isfinite(axis.values)
        own = {name: column.iloc[axis.rows[is_known]] for name, column in columns.items()}
        is_high, p = axis.values[is_known] > valley.place, valley.p * len(axes)
        if axis.kind == _TWO_MODES and p > _ALPHA:
            p, is_high = _parted_by_a_label(axis.values[is_known], own)
        if p > _ALPHA or not all(_agrees(one, is_high) for one in axis.halves):
            continue
        sizes = int((~is_high).sum()), int(is_high.sum())
        rows.append((*axis[:3], *sizes, p, *_goes_with(own, is_high)))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    for (kind, among, column), part in table.groupby(["kind", "among", "goes_with"], sort=False):
        # What is balanced for cannot explain the result.
        maker = note if column in data.outcome.confounders.names else warning
        code = f"{kind} {'with column' if column else 'unexplained'}"
        findings.append(
            maker(
                code,
                names=part["by"],
                among=among if among == EVERYONE else f"the group {among!r}",
                column=column,
            )
        )
    return table, findings


def _axes(data: Dataset, signature: Signature) -> Iterator[_Axis]:
    outcome = data.outcome
    first = np.unique(
        outcome.by_person.codes * len(outcome) + outcome.categories, return_index=True
    )[1]
    parts = {EVERYONE: first}
    if outcome.has_groups:
        parts |= {str(side): first[data.sides[first] == side] for side in data.sides.categories}
    values = signature.imputed[:, :: 1 + signature.imputed.shape[1] // _ENOUGH_FEATURES]
    leading = signature.markers.nsmallest(_MARKERS, "p_value").query("stable or q_value < 0.05")
    for among, rows in parts.items():
        if len(rows) < FEWEST_VALUES:
            continue
        # The outcome itself parts the samples, and that is no news.
        terms, own = outcome.terms[rows], np.nan_to_num(values[rows]).clip(-4, 4)
        own -= terms @ np.linalg.lstsq(terms, own)[0]
        loadings = randomized_svd(own, min(_COMPONENTS, own.shape[1]), random_state=0)[2]
        for number, loading in enumerate(loadings, start=1):
            halves = tuple(own[:, half::2] @ loading[half::2] for half in (0, 1))
            yield _Axis(
                "clusters", f"principal component {number}", among, rows, own @ loading, halves
            )
        for feature in leading["feature"] if among != EVERYONE or not outcome.has_groups else ():
            yield _Axis(
                _TWO_MODES, feature, among, rows, signature.logged[feature].to_numpy()[rows]
            )


def _agrees(values: Floats, is_high: Mask) -> bool:
    return bool(
        np.mean((values > np.quantile(values, 1 - is_high.mean())) == is_high) >= _AGREEMENT
    )


def _parted_by_a_label(values: Floats, columns: dict[str, pd.Series]) -> tuple[float, Mask]:
    """The p-value that some label's samples lie apart from the rest, and which are the higher.

    A valley alone needs many samples to show. A label that marks one cloud needs far fewer.
    Chance comes nowhere near such a distance, so the number of tries needs no correction.
    """
    found = []
    for column in columns.values():
        sizes = column.value_counts()
        for label in sizes.index[
            sizes.between(_FEWEST_IN_A_CLOUD, len(values) - _FEWEST_IN_A_CLOUD)
        ]:
            has = (column == label).to_numpy()
            test, scale = stats.ttest_ind(values[has], values[~has]), np.sqrt(has.var() * len(has))
            p = stats.nct.sf(abs(test.statistic), test.df, _SDS_APART * scale)
            found.append((float(p), has == (test.statistic > 0)))
    return min(found, key=lambda one: one[0], default=(1.0, np.zeros(len(values), bool)))


def _goes_with(columns: dict[str, pd.Series], is_high: Mask) -> tuple[str, float]:
    """The sample column that explains most of the split, if any does beyond chance."""
    split, found, count = is_high - is_high.mean(), [], len(is_high)
    for name, column in columns.items():
        basis = basis_of(column)
        if 0 < (rank := basis.shape[1]) < count / 2:
            explained = float(((split @ basis) ** 2).sum() / (split @ split))
            found.append(
                (stats.beta.sf(explained, rank / 2, (count - rank - 1) / 2), name, explained)
            )
    p, name, explained = min(found, default=(1.0, "", np.nan))
    return (name, explained) if p * len(columns) < _LINKED_BELOW else ("", np.nan)
