"""Charts of the markers, modules and pathways."""

import altair as alt
import numpy as np
import pandas as pd

from omisig.report.outcome_words import words_of
from omisig.report.style import BLUE, DIVERGING, GREY, INK, ORANGE, by_group, rule, sides
from omisig.results import RunResults

VOLCANO_POINTS = 1500


def volcano(results: RunResults) -> alt.Chart:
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
    return (
        alt.Chart(table)
        .mark_circle(size=32, opacity=0.8)
        .encode(
            x=alt.X(across, title=title),
            y=alt.Y("height", title="−log10 p"),
            color=alt.Color(
                "kind", title=None, scale={"domain": kinds, "range": [ORANGE, BLUE, GREY]}
            ),
            tooltip=[
                "feature",
                alt.Tooltip("effect_size", format=".2f"),
                alt.Tooltip("q_value", format=".2~g"),
            ],
        )
    )


def module_heat_map(results: RunResults) -> alt.HConcatChart:
    table = results.frames.module_values.round(2)
    order = table["module"].unique().tolist()
    first = table[table["module"] == order[0]].set_index("sample_id")["value"]
    table = table.assign(place=table["sample_id"].map(first.rank(method="first")))
    colours = alt.Color(
        "value", title="SDs from the mean", scale={"domain": [-2.5, 0, 2.5], **DIVERGING}
    )
    panels = [
        alt.Chart(part, width=max(60, 720 * len(part) / len(table)), height=18 * len(order))
        .mark_rect()
        .encode(
            x=alt.X(
                "place:O",
                title=str(group),
                axis={"labels": False, "ticks": False, "titleLimit": 300},
            ),
            y=alt.Y(
                "module:N", sort=order, title=None, axis={"labels": not number, "ticks": False}
            ),
            color=colours,
            tooltip=["sample_id", "module", "value"],
        )
        for number, (group, part) in enumerate(table.groupby("group"))
    ]
    return alt.hconcat(*panels)


def marker_plots(results: RunResults) -> alt.FacetChart:
    table = results.frames.marker_values
    side = pd.Series(pd.Index(sides(results)).get_indexer(table["group"]), table.index, float)
    table = table.assign(
        x=side + np.random.default_rng(0).uniform(-0.22, 0.22, len(table)),
        left=side - 0.32,
        right=side + 0.32,
        median=table.groupby(["feature", "group"])["value"].transform("median"),
    ).round(3)
    base = alt.Chart(table, width=165, height=140)
    points = base.mark_circle(size=22, opacity=0.7).encode(
        x=alt.X("x", axis=None, scale={"domain": [-0.5, len(sides(results)) - 0.5]}),
        y=alt.Y("value", title=None, scale={"zero": False}),
        color=by_group(results),
        tooltip=["sample_id", "value"],
    )
    medians = base.mark_rule(color=INK, size=2).encode(
        x="min(left)", x2="min(right)", y="min(median)", detail="group"
    )
    facet = alt.Facet(
        "feature:N", title=None, sort=table["feature"].unique().tolist(), header={"labelLimit": 185}
    )
    return (points + medians).facet(facet, columns=4).resolve_scale(y="independent")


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
        tooltip=["set", "measured", "test", alt.Tooltip("q", format=".2~g")],
    ) + rule("x", -np.log10(0.05))


CHARTS = {
    volcano: "network_nodes",
    module_heat_map: "module_values",
    marker_plots: "marker_values",
    pathways: "enrichment",
}
