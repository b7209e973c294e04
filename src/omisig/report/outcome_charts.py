"""Charts that only classes, a number or a time have."""

import altair as alt
import pandas as pd

from omisig.outcomes.survival import RISK_GROUPS
from omisig.report.style import BLUE, GREY, INK, ORANGE, UNIT, intervals, sides
from omisig.report.terms import tooltips
from omisig.results import ModelResults

_MOST_POINTS = 3000


def pairs(results: ModelResults) -> alt.LayerChart:
    return intervals(results, results.frames.pairs, "pair")


def confusion(results: ModelResults) -> alt.LayerChart:
    step, order = {"step": 56}, sides(results)
    base = alt.Chart(results.frames.confusion, width=step, height=step).encode(
        x=alt.X("called:N", title="Called", sort=order, axis={"labelAngle": -30}),
        y=alt.Y("true:N", title="True class", sort=order),
        tooltip=tooltips(
            results.frames.confusion, "called", true="True class", share="Share of that class"
        ),
    )
    colours = alt.Color("share", legend=None, scale={**UNIT, "range": ["#F1F4F6", BLUE]})
    ink = alt.condition(alt.datum.share > 0.6, alt.value("white"), alt.value(INK))
    shares = base.mark_text(fontSize=13).encode(text=alt.Text("share", format=".0%"), color=ink)
    return base.mark_rect().encode(color=colours) + shares


def observed(results: ModelResults) -> alt.LayerChart:
    table, name = results.frames.observed, results.settings.groups.outcome
    ends = [float(table.min().min()), float(table.max().max())]
    scale = {"domain": ends, "padding": 8}
    points = alt.Chart(table.iloc[:: 1 + len(table) // _MOST_POINTS]).mark_circle(
        size=36, opacity=0.7
    )
    line = alt.Chart(pd.DataFrame({"prediction": ends, "observed": ends}))
    axes = {
        "x": alt.X("prediction", title=f"Predicted {name}", scale=scale),
        "y": alt.Y("observed", title=f"Observed {name}", scale=scale),
    }
    tooltip = tooltips(table, *table)
    equal = line.mark_line(color=GREY, strokeDash=[4, 4])
    return points.encode(**axes, tooltip=tooltip) + equal.encode(**axes)


def risk_groups(results: ModelResults) -> alt.LayerChart:
    colours = {"domain": RISK_GROUPS, "range": [BLUE, GREY, ORANGE]}
    base = alt.Chart(results.frames.risk_groups).encode(
        x=alt.X("time", title=results.settings.groups.time),
        color=alt.Color(
            "risk_group", title="Predicted risk", scale=colours, legend={"symbolOpacity": 1}
        ),
    )
    y = alt.Y("low", title="Share without the event", scale=UNIT, stack=None)
    band = base.mark_area(opacity=0.12, interpolate="step-after").encode(y=y, y2="high")
    tooltip = [
        alt.Tooltip("survival", title="Without the event", format=".0%"),
        alt.Tooltip("at_risk", title="Still followed"),
    ]
    return band + base.mark_line(interpolate="step-after").encode(
        y="survival", tooltip=[alt.Tooltip("time", title="Time"), *tooltip]
    )


CHARTS = {draw: draw.__name__ for draw in (pairs, confusion, observed, risk_groups)}
