"""Charts of the data's quality."""

import altair as alt
import pandas as pd

from omisig.report.style import GREY, INK, ORANGE, by_group, diagonal
from omisig.results import RunResults

_MOST_POINTS = 3000


def _components(results: RunResults) -> alt.Chart:
    samples = results.frames.samples
    shown = samples.iloc[:: 1 + len(samples) // _MOST_POINTS]
    return (
        alt.Chart(shown[["sample_id", "group", "batch", "pc1", "pc2", "outlying"]])
        .mark_point(filled=True, size=55, opacity=0.8, strokeWidth=1.5)
        .encode(
            x=alt.X("pc1", title="Principal component 1"),
            y=alt.Y("pc2", title="Principal component 2"),
            stroke=alt.condition(alt.datum.outlying, alt.value(INK), alt.value("transparent")),
            tooltip=["sample_id", "group", "batch"],
        )
    )


def pca_by_group(results: RunResults) -> alt.Chart:
    return _components(results).encode(color=by_group(results))


def pca_by_batch(results: RunResults) -> alt.Chart:
    return _components(results).encode(
        color=alt.Color("batch:N", title=None), shape=alt.Shape("batch:N", title=None)
    )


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
        )
        .resolve_scale(y="independent")
    )


def imputed(results: RunResults) -> alt.Chart:
    return (
        alt.Chart(results.frames.imputed)
        .mark_line(interpolate="step", size=2)
        .encode(
            x=alt.X("value", title="Standardised value"),
            y=alt.Y("share", title="Share of cells", axis={"format": "%"}),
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
    ) + diagonal(table["expected"].max())


def qq_confounders(results: RunResults) -> alt.LayerChart:
    return _qq(results.frames.qq_confounders)


def qq_group(results: RunResults) -> alt.LayerChart:
    return _qq(results.frames.qq_group)


CHARTS = {
    pca_by_group: "samples",
    pca_by_batch: "batches",
    **{draw: draw.__name__ for draw in (missingness, imputed, qq_confounders, qq_group)},
}
