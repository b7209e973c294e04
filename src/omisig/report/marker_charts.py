"""Charts of the markers, modules and pathways."""

import altair as alt
import numpy as np
import pandas as pd

from omisig.report.outcome_words import words_of
from omisig.report.style import BLUE, DIVERGING, GREY, INK, ORANGE, by_group, rule, sides, wrapped
from omisig.report.terms import tooltips
from omisig.results import RunResults

VOLCANO_POINTS = 1500
_LABELLED, _MOST_IMPORTANT = 8, 20
# As shares of the volcano's height and width.
_LINE_HEIGHT, _LABEL_GAP = 0.06, 0.03


def volcano(results: RunResults) -> alt.LayerChart:
    markers = results.frames.markers.dropna(subset="p_value").sort_values("p_value")
    rest = markers[VOLCANO_POINTS:]
    shown = pd.concat([markers[:VOLCANO_POINTS], rest[:: 1 + len(rest) // VOLCANO_POINTS]])[::-1]
    across, title = "effect_size", words_of(results).effect
    if results.usefulness:
        has_folds = markers["fold_change"].notna().all()
        across, title = "difference", "log2 fold change" if has_folds else "Cases less controls"
    kinds = ["stable", "q < 0.05", "other"]
    table = shown[["feature", "difference", "effect_size", "q_value"]].assign(
        height=-np.log10(shown["p_value"].clip(1e-300)),
        kind=np.select([shown["stable"], shown["q_value"] < 0.05], kinds[:2], kinds[2]),
    )
    colour = alt.Color("kind", title=None, scale={"domain": kinds, "range": [ORANGE, BLUE, GREY]})
    points = (
        alt.Chart(table, width=560, height=360)
        .mark_circle(size=32, opacity=0.8)
        .encode(
            x=alt.X(across, title=title),
            y=alt.Y("height", title="−log10 p"),
            color=colour,
            tooltip=tooltips(table, "feature", "q_value", effect_size=words_of(results).effect),
        )
    )
    return _labels(table, across, title) + points


def _labels(points: pd.DataFrame, across: str, title: str) -> alt.LayerChart:
    """They point inwards and rise, into a volcano's empty middle, each on a line of its own."""
    top = points.tail(_LABELLED)
    lines = np.arange(len(top)) * _LINE_HEIGHT * top["height"].max()
    span = points[across].max() - points[across].min()
    is_left = top[across] < points[across].min() + span / 2
    top = top.assign(
        is_left=is_left,
        label_x=top[across] + np.where(is_left, 1, -1) * _LABEL_GAP * span,
        label_y=np.maximum.accumulate(top["height"] - lines) + lines,
    )
    base = alt.Chart(top).encode(
        x=alt.X("label_x", title=title), y=alt.Y("label_y", title="−log10 p")
    )
    left, right = (
        base.transform_filter(alt.datum.is_left == (align == "left"))
        .mark_text(align=align, color=INK, fontSize=11)
        .encode(text="feature:N")
        for align in ("left", "right")
    )
    return base.mark_rule(color=GREY, size=0.7).encode(x2=across, y2="height") + left + right


def _colours() -> alt.Color:
    return alt.Color(
        "value", title="SDs from the mean", scale={"domain": [-2.5, 0, 2.5], **DIVERGING}
    )


def heat_map(results: RunResults) -> alt.VConcatChart:
    table = results.frames.heat_map.round(2)
    order = table.sort_values("row")["feature"].unique().tolist()
    x = alt.X("place:O", axis=None)
    groups = alt.Chart(table.drop_duplicates("place"), width=640, height=12).mark_rect()
    values = alt.Chart(
        table[["place", "feature", "sample_id", "value"]], width=640, height={"step": 15}
    ).mark_rect()
    return alt.vconcat(
        groups.encode(x=x, color=by_group(results), tooltip=tooltips(table, "sample_id", "group")),
        values.encode(
            x=x,
            y=alt.Y("feature:N", sort=order, title=None, axis={"ticks": False}),
            color=_colours(),
            tooltip=tooltips(table, "sample_id", "feature", value="SDs from the mean"),
        ),
        spacing=4,
    ).resolve_scale(color="independent")


def module_heat_map(results: RunResults) -> alt.HConcatChart:
    table = results.frames.module_values.round(2)
    order = table["module"].unique().tolist()
    first = table[table["module"] == order[0]].set_index("sample_id")["value"]
    table = table.assign(place=table["sample_id"].map(first.rank(method="first")))
    panels = [
        alt.Chart(part, width=max(60, 720 * len(part) / len(table)), height=18 * len(order))
        .mark_rect()
        .encode(
            x=alt.X("place:O", title=str(group), axis={"labels": False, "ticks": False}),
            y=alt.Y(
                "module:N", sort=order, title=None, axis={"labels": not number, "ticks": False}
            ),
            color=_colours(),
            tooltip=tooltips(table, "sample_id", "module", value="SDs from the mean"),
        )
        for number, (group, part) in enumerate(table.groupby("group"))
    ]
    return alt.hconcat(*panels)


def _boxes(results: RunResults, base: alt.Chart) -> alt.LayerChart:
    """The rows have a value, a group, that group's position as `side`, and a `jitter`."""
    base = base.transform_calculate(
        x="datum.side + datum.jitter", left="datum.side - 0.32", right="datum.side + 0.32"
    )
    points = base.mark_circle(size=20, opacity=0.6).encode(
        x=alt.X(
            "x:Q", axis=None, scale={"domain": [-0.5, len(sides(results)) - 0.5], "nice": False}
        ),
        y=alt.Y("value:Q", title=None, scale={"zero": False}),
        color=by_group(results),
        tooltip=[
            alt.Tooltip("label:N", title="Sample"),
            alt.Tooltip("value:Q", title="Value", format=".3~g"),
        ],
    )
    across = base.encode(x="min(left):Q", x2="min(right):Q", detail="group:N")
    box = across.mark_rect(filled=False, color=INK, strokeWidth=1).encode(
        y="q1(value):Q", y2="q3(value):Q"
    )
    return points + box + across.mark_rule(color=INK, size=2).encode(y="median(value):Q")


def marker_plots(results: RunResults) -> alt.FacetChart:
    table, q = results.frames.marker_values, results.frames.markers.set_index("feature")["q_value"]
    titles = {name: f"{wrapped(name, 26)}\nq = {q[name]:.2g}" for name in table["feature"].unique()}
    table = table.rename(columns={"sample_id": "label"}).assign(
        feature=table["feature"].map(titles),
        side=pd.Index(sides(results)).get_indexer(table["group"]),
        jitter=np.random.default_rng(0).uniform(-0.22, 0.22, len(table)),
    )
    lines = max(title.count("\n") for title in titles.values())
    header = {"labelPadding": 6 + 14 * lines, "labelExpr": "split(datum.value, '\\n')"}
    facet = alt.Facet("feature:N", title=None, sort=list(titles.values()), header=header)
    boxes = _boxes(results, alt.Chart(table.round(3), width=165, height=140))
    return boxes.facet(facet, columns=4).resolve_scale(y="independent")


def any_marker(results: RunResults) -> alt.LayerChart:
    """The page gives it the values of the marker that is picked."""
    return _boxes(results, alt.Chart(alt.NamedData("picked"), width=300, height=200))


def pls_vip(results: RunResults) -> alt.LayerChart:
    table = results.frames.pls_vip.head(_MOST_IMPORTANT)
    return alt.Chart(table, height={"step": 18}).mark_circle(size=70, opacity=1).encode(
        x=alt.X("vip", title="Importance (VIP)"),
        y=alt.Y("feature:N", sort=None, title=None, axis={"grid": True}),
        tooltip=tooltips(table, "feature", "vip"),
    ) + rule("x", 1)


def pathways(results: RunResults) -> alt.LayerChart:
    best = results.frames.enrichment.drop_duplicates("set").head(12)
    tests = {"rank_q": "rank test", "over_representation_q": "over-representation"}
    table = best.rename(columns=tests).melt(["set", "measured"], list(tests.values()), "test", "q")
    points = alt.Chart(table.assign(height=-np.log10(table["q"].clip(1e-300))), height={"step": 24})
    return points.mark_point(filled=True, size=80, opacity=0.85).encode(
        x=alt.X("height", title="−log10 q"),
        y=alt.Y("set:N", sort=best["set"].tolist(), title=None, axis={"grid": True}),
        color=alt.Color("test", title=None),
        shape=alt.Shape("test", title=None),
        tooltip=tooltips(table, "set", "measured", "test", q="q"),
    ) + rule("x", -np.log10(0.05))


CHARTS = {
    volcano: "network_nodes",
    module_heat_map: "module_values",
    marker_plots: "marker_values",
    pathways: "enrichment",
    heat_map: "heat_map",
    pls_vip: "pls_vip",
}
