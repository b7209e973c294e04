"""One look for every chart, in Okabe and Ito's colours, which colour-blind readers tell apart."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from omisig.report.outcome_words import chance, metric_name
from omisig.report.terms import tooltips
from omisig.results import Results

BLUE, ORANGE, GREEN, GREY, INK = "#0072B2", "#D55E00", "#009E73", "#9AA3AB", "#1F2933"
PALETTE = [BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9", INK, "#F0E442"]
WIDTH, HEIGHT = 380, 260
UNIT = {"domain": [0, 1]}
DIVERGING = {"range": [BLUE, "#F4F4F4", ORANGE], "interpolate": "rgb", "clamp": True}


def styled(chart: Any) -> alt.TopLevelMixin:
    """A limit of 0 is none, so that no name is cut."""
    text = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
    lines = {"gridColor": "#EDF0F2", "domainColor": GREY, "tickColor": GREY}
    chart.config = {
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
        "axis": {**text, **lines, "labelLimit": 0, "titleLimit": 0},
        "axisQuantitative": {"tickCount": 6},
        "legend": {
            **text,
            "orient": "top",
            "labelLimit": 0,
            "symbolLimit": 0,
            "columns": 3,
            "padding": 4,
            "titleLimit": 0,
        },
        "header": {**text, "labelLimit": 0},
        "range": {"category": PALETTE},
        "mark": {"color": BLUE},
    }
    return chart


def diagonal(end: float = 1.0) -> alt.Chart:
    ends = pd.DataFrame({"x": [0, end], "y": [0, end]})
    return alt.Chart(ends).mark_line(color=GREY, strokeDash=[4, 4]).encode(x="x", y="y")


def rule(channel: str, value: float | None, colour: str = GREY) -> alt.Chart:
    line = alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(
        color=colour, strokeDash=[4, 4], size=1.5
    )
    return line.encode(**{channel: "at"})


def sides(results: Results) -> list[str]:
    """The words for each group, the controls first."""
    return list(results.counts.sides)


def by_group(results: Results, others: Sequence[str] = (), **options: Any) -> alt.Color:
    names = [*sides(results), *others]
    colours = (
        {"range": PALETTE[: len(names)]} if len(names) <= len(PALETTE) else {"scheme": "tableau20"}
    )
    return alt.Color("group:N", title=None, scale={"domain": names, **colours}, **options)


def metric_domain(results: Results, lows: pd.Series) -> list[float]:
    """From a little below chance. A hopeless model's R² can be far lower than is worth showing."""
    return [float(np.clip(lows.min() // 0.1 / 10, chance(results) - 0.5, chance(results) - 0.1)), 1]


def figure_tooltips(results: Results, table: pd.DataFrame, label: str) -> list[alt.Tooltip]:
    return tooltips(table, label, figure=metric_name(results)) + tooltips(
        table, "figure_low", "figure_high"
    )


def wrapped(name: str, width: int) -> str:
    return "\n".join(textwrap.wrap(name, width))


def intervals(results: Results, table: pd.DataFrame, label: str) -> alt.LayerChart:
    shown = table[[label, "figure", "figure_low", "figure_high"]]
    base = alt.Chart(shown, height={"step": 26}).encode(
        y=alt.Y(f"{label}:N", sort=table[label].tolist(), title=None),
        tooltip=figure_tooltips(results, shown, label),
    )
    scale = {"domain": metric_domain(results, table["figure_low"]), "clamp": True}
    axis = alt.X("figure_low", title=f"{metric_name(results)}, with its 95% interval", scale=scale)
    bars = base.mark_rule(size=2).encode(x=axis, x2="figure_high")
    return (
        bars + base.mark_circle(size=90, opacity=1).encode(x="figure") + rule("x", chance(results))
    )
