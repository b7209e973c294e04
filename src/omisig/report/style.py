"""One look for every chart, in Okabe and Ito's colours, which colour-blind readers tell apart."""

from typing import Any

import altair as alt
import pandas as pd

from omisig.results import Results

BLUE, ORANGE, GREEN, GREY, INK = "#0072B2", "#D55E00", "#009E73", "#9AA3AB", "#1F2933"
PALETTE = [BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9", INK, "#F0E442"]
WIDTH, HEIGHT = 380, 260
UNIT = {"domain": [0, 1]}
DIVERGING = {"range": [BLUE, "#F4F4F4", ORANGE], "interpolate": "rgb", "clamp": True}


def styled(chart: Any) -> alt.TopLevelMixin:
    text = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
    lines = {"gridColor": "#EDF0F2", "domainColor": GREY, "tickColor": GREY}
    chart.config = {
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
        "axis": {**text, **lines, "labelLimit": 440},
        "axisQuantitative": {"tickCount": 6},
        "legend": {
            **text,
            "orient": "top",
            "labelLimit": 220,
            "columns": 4,
            "padding": 4,
            "titleLimit": 260,
        },
        "header": text,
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
    """The words for the controls and for the cases."""
    groups = results.settings.groups
    return [" or ".join(groups.control), " or ".join(groups.case)]


def by_group(results: Results, **options: Any) -> alt.Color:
    scale = {"domain": sides(results), "range": [BLUE, ORANGE]}
    return alt.Color("group:N", title=None, scale=scale, **options)


def auc_intervals(table: pd.DataFrame, label: str) -> alt.LayerChart:
    lowest = min(0.4, table["auc_low"].min() // 0.1 / 10)
    base = alt.Chart(table, height={"step": 26}).encode(
        y=alt.Y(f"{label}:N", sort=table[label].tolist(), title=None),
        tooltip=[
            label,
            *(alt.Tooltip(name, format=".3f") for name in ("auc", "auc_low", "auc_high")),
        ],
    )
    axis = alt.X("auc_low", title="AUC, with its 95% interval", scale={"domain": [lowest, 1]})
    bars = base.mark_rule(size=2).encode(x=axis, x2="auc_high")
    return bars + base.mark_circle(size=90, opacity=1).encode(x="auc") + rule("x", 0.5)
