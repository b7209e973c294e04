"""Inside omisig a metric's value is a `figure`, whatever the outcome. Users see the metric's own name."""

from typing import Any

import pandas as pd

_PATTERNS = (
    *("{}", "{}_interval", "{}_low", "{}_high"),
    *("unbalanced_{}", "uncorrected_{}", "optimistic_{}", "permutation_observed_{}"),
)
_NESTED = ("panel", "single_undersample", "added")
FIGURE = "figure"


def _names(old: str, new: str) -> dict[str, str]:
    return {one.format(old): one.format(new) for one in _PATTERNS}


def renamed_keys(summary: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    names = _names(old, new)
    return {
        names.get(key, key): renamed_keys(value, old, new) if value and key in _NESTED else value
        for key, value in summary.items()
    }


def renamed_columns(tables: dict[str, pd.DataFrame], old: str, new: str) -> dict[str, pd.DataFrame]:
    return {name: table.rename(columns=_names(old, new)) for name, table in tables.items()}
