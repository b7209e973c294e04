"""What the page calls each column and model, in tables and tooltips alike."""

from typing import Any, get_args

import altair as alt
import pandas as pd

from omisig.recipes import definition
from omisig.settings import Model

HEADINGS = {
    "sample_id": "Sample",
    "figure_low": "95% interval from",
    "figure_high": "to",
    "low": "95% interval from",
    "high": "to",
    "p_value": "p",
    "q_value": "q",
    "cut_off": "Called a case above a probability of",
    "cell": "Combination",
    "set": "Pathway or class",
    "measured": "Members measured",
    "n_modules": "Number of modules",
    "vip": "Importance (VIP)",
}


def heading(column: str) -> str:
    words = column.replace("_", " ")
    return HEADINGS.get(column, words[:1].upper() + words[1:])


def model_label(name: str) -> str:
    """A baseline's name says what it is already."""
    label = definition(name).label if name in get_args(Model) else ""
    return label or name


def tooltips(table: Any, *columns: str, **titled: str) -> list[alt.Tooltip]:
    """Of those columns that the table has, with numbers cut to three digits."""
    titles = {name: heading(name) for name in columns} | titled
    return [
        alt.Tooltip(f"{name}:Q", title=title, format=".3~g")
        if table[name].dtype.kind == "f"
        else alt.Tooltip(f"{name}:N", title=title)
        for name, title in titles.items()
        if name in table
    ]


def as_text(value: Any, column: str = "") -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        is_probability = column.endswith(("_p", "_q", "p_value", "q_value"))
        return f"{value:.2g}" if is_probability else f"{value:z.2f}"
    return str(value)
