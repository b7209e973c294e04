"""Charts of the data's quality."""

from collections.abc import Callable
from typing import Any

import altair as alt
import pandas as pd

from omisig.report.style import GREY, INK, ORANGE, PALETTE, by_group, diagonal, rule, sides
from omisig.report.terms import tooltips
from omisig.results import ModelResults, RunResults

_MOST_POINTS = 3000


def _components(results: RunResults, samples: pd.DataFrame) -> alt.Chart:
    shown = samples.iloc[:: 1 + len(samples) // _MOST_POINTS]
    shown = shown.filter(
        ["sample_id", "group", "batch", "pc1", "pc2", "outlying", "number", "legend"]
    )
    shares = [f" ({one:.0%} of the variance)" for one in results.model.component_shares] or ["", ""]
    return alt.Chart(shown.round(3)).encode(
        x=alt.X("pc1", title=f"Principal component 1{shares[0]}"),
        y=alt.Y("pc2", title=f"Component 2{shares[1]}"),
        tooltip=tooltips(shown, "sample_id", "group", "batch"),
    )


def _as_points(chart: alt.Chart) -> alt.Chart:
    ring = alt.condition(alt.datum.outlying, alt.value(INK), alt.value("transparent"))
    return chart.mark_point(filled=True, size=55, opacity=0.8, strokeWidth=1.5).encode(stroke=ring)


def pca_by_group(results: RunResults) -> alt.Chart:
    samples = pd.concat(
        [results.frames.samples, results.frames.other_samples.assign(batch="", outlying=False)]
    )
    others = [name for name in samples["group"].unique() if name not in sides(results)]
    order = {"domain": [*sides(results), *others]}
    return _as_points(_components(results, samples)).encode(
        color=by_group(results, others), shape=alt.Shape("group:N", title=None, scale=order)
    )


def pca_by_batch(results: RunResults) -> alt.Chart:
    """Batches are drawn as their numbers once colours and shapes run out."""
    samples = results.frames.samples
    codes, names = pd.factorize(samples["batch"], sort=True)
    if len(names) <= len(PALETTE):
        return _as_points(_components(results, samples)).encode(
            color=alt.Color("batch:N", title=None), shape=alt.Shape("batch:N", title=None)
        )
    legend = pd.Index([f"{number}: {name}" for number, name in enumerate(names, start=1)])
    chart = _components(results, samples.assign(number=codes + 1, legend=legend[codes]))
    colour = alt.Color(
        "legend:N", title=None, sort=legend.tolist(), legend={"columns": 5, "orient": "bottom"}
    )
    return chart.mark_text(fontWeight="bold").encode(text="number:N", color=colour)


def pls_scores(results: RunResults) -> alt.Chart:
    table = results.frames.pls_scores
    return (
        alt.Chart(table.iloc[:: 1 + len(table) // _MOST_POINTS])
        .mark_circle(size=55, opacity=0.8)
        .encode(
            x=alt.X("component_1", title="PLS component 1"),
            y=alt.Y("component_2", title="PLS component 2"),
            color=by_group(results),
            tooltip=tooltips(table, "sample_id", "group"),
        )
    )


def shifts(results: ModelResults) -> alt.LayerChart:
    table = results.frames.shifts
    title = "Shift from the training samples, in their SDs"
    return alt.Chart(table, height={"step": 20}).mark_bar().encode(
        x=alt.X("shift", title=title),
        y=alt.Y("feature:N", sort=None, title=None),
        tooltip=tooltips(table, "feature", shift=title),
    ) + rule("x", 0)


def missingness(results: RunResults) -> alt.Chart:
    return (
        alt.Chart(results.frames.missingness.round(3), width=760, height=100)
        .mark_rect()
        .encode(
            x=alt.X(
                "first_feature",
                title="Features, from most to fewest gaps",
                scale={"nice": False},
                axis={"grid": False},
            ),
            x2="last_feature",
            y=alt.Y("row:O", axis=None),
            row=alt.Row(
                "group:N", title=None, header={"labelOrient": "top", "labelAnchor": "start"}
            ),
            color=alt.Color(
                "share",
                title="Missing or zero",
                scale={"domain": [0, 1], "range": ["#F1F4F6", INK]},
                legend={"format": "%"},
            ),
            tooltip=[alt.Tooltip("share", title="Missing or zero", format=".0%")],
        )
        .resolve_scale(y="independent")
    )


def imputed(results: RunResults) -> alt.Chart:
    return (
        alt.Chart(results.frames.imputed)
        .mark_line(interpolate="step", size=2, point={"size": 12})
        .encode(
            x=alt.X("value", title="Standardised value"),
            y=alt.Y("share", title="Share of values", axis={"format": "%"}),
            tooltip=tooltips(
                results.frames.imputed, "kind", value="Standardised value", share="Share of values"
            ),
            color=alt.Color(
                "kind",
                title=None,
                scale={"domain": ["observed", "imputed"], "range": [GREY, ORANGE]},
            ),
        )
    )


def _qq(table: pd.DataFrame) -> alt.LayerChart:
    points = alt.Chart(table).mark_point(filled=True, size=28, opacity=0.8)
    return points.encode(
        x=alt.X("expected", title="Expected −log10 p"),
        y=alt.Y("observed", title="Observed −log10 p"),
        color=alt.Color("set", title=None, sort=table["set"].unique().tolist()),
        tooltip=tooltips(table, expected="Expected −log10 p", observed="Observed −log10 p"),
    ) + diagonal(table["expected"].max())


def qq_confounders(results: RunResults) -> alt.LayerChart:
    return _qq(results.frames.qq_confounders)


def qq_group(results: RunResults) -> alt.LayerChart:
    return _qq(results.frames.qq_group)


CHARTS: dict[Callable[..., Any], str] = {
    pca_by_group: "samples",
    pca_by_batch: "batches",
    missingness: "missingness",
    imputed: "imputed",
    qq_confounders: "qq_confounders",
    qq_group: "qq_group",
    pls_scores: "pls_scores",
    shifts: "shifts",
}
