"""The table of subjects that opens a paper."""

import numpy as np
import pandas as pd

from omisig.dataset.selection import Dataset
from omisig.days import DAY_ZERO
from omisig.readers.join.covariates import holds_dates

_MOST_LEVELS = 12
# A column of so few whole numbers holds codes.
_MOST_CODES = 3


def by_subject(data: Dataset, column: pd.Series, side: str) -> pd.Series:
    """One value for each subject on this side: the mean of their numbers, or their first label."""
    rows = np.asarray(data.sides == side)
    grouped = column[rows].groupby(data.outcome.by_person.codes[rows])
    return grouped.mean() if _holds_numbers(column) else grouped.first()


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype == np.float64 and (column.nunique() > _MOST_CODES or (column % 1 > 0).any())


def table_one(
    data: Dataset, columns: dict[str, tuple[pd.Series, float]], headings: dict[str, str]
) -> pd.DataFrame:
    """`columns` come with their p-values, and `headings` name each side's column."""
    everyone = pd.Series(0.0, data.samples.index)
    counts = {key: str(len(by_subject(data, everyone, side))) for side, key in headings.items()}
    rows: list[dict] = [{"characteristic": "Subjects", "summary": "n", **counts}]
    for name, (column, p) in columns.items():
        parts = {
            key: by_subject(data, column.mask(column == ""), side) for side, key in headings.items()
        }
        if _holds_numbers(column):
            is_dated = name in data.samples and holds_dates(data.samples[name])
            lines = {
                "median (quartiles)": {key: _quartiles(one, is_dated) for key, one in parts.items()}
            }
        else:
            lines = {
                f"{level:g}" if isinstance(level, float) else level: {
                    key: _share(one, level) for key, one in parts.items()
                }
                for level in sorted(column.mask(column == "").value_counts().index[:_MOST_LEVELS])
            }
        if any(one.isna().any() for one in parts.values()):
            lines["missing"] = {key: str(one.isna().sum()) for key, one in parts.items()}
        what = "rank and spread" if column.dtype == np.float64 else "shares"
        first = {"characteristic": name, "p_value": p, "test": f"permutation test of {what}"}
        for number, (summary, cells) in enumerate(lines.items()):
            rows.append({**(first if not number else {}), "summary": summary, **cells})
    table = pd.DataFrame(rows, columns=["characteristic", "summary", *counts, "p_value", "test"])
    return table.astype({"p_value": float, "test": object}).fillna(
        {"characteristic": "", "test": ""}
    )


def _share(labels: pd.Series, level: object) -> str:
    count = int((labels == level).sum())
    return f"{count} ({count / labels.count():.0%})" if labels.count() else ""


def _quartiles(numbers: pd.Series, is_dated: bool) -> str:
    if not numbers.count():
        return ""
    quartiles = numbers.quantile([0.5, 0.25, 0.75])
    if is_dated:
        return "{} ({} to {})".format(*(DAY_ZERO + pd.to_timedelta(quartiles.to_numpy(), "D")).date)
    return "{} ({} to {})".format(*map(short_number, quartiles))


def short_number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
