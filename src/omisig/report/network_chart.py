"""The marker network on a ring, where no label can cover another. Modules sit together."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from omisig.report.outcome_words import words_of
from omisig.report.style import DIVERGING, GREEN, GREY, INK
from omisig.report.terms import tooltips
from omisig.results import RunResults

_SIDE, _REACH = 760, 2.15
_EDGE_KINDS = ["module", "correlation", "pathway"]
# How far towards the centre each kind of edge bends, so that two between one pair both show.
_BEND = {"module": 0.9, "correlation": 0.7, "pathway": 0.45}


def _placed(nodes: pd.DataFrame) -> pd.DataFrame:
    slot = np.arange(len(nodes)) + 0.7 * (nodes["module"] != nodes["module"].shift()).cumsum()
    angle = 2 * np.pi * slot / (slot.max() - slot.min() + 1.7) - np.pi / 2
    on_right = np.cos(angle) >= 0
    has_folds = nodes["fold_change"].notna().all()
    return nodes.assign(
        node=np.arange(len(nodes)),
        x=np.cos(angle),
        y=-np.sin(angle),
        label_x=1.09 * np.cos(angle),
        label_y=-1.09 * np.sin(angle),
        on_right=on_right,
        turn=(np.degrees(angle) + 180 * ~on_right) % 360,
        change=np.log2(nodes["fold_change"]) if has_folds else nodes["effect_size"],
        status=np.where(nodes["stable"], "stable", "not stable"),
    )


def _curves(edges: pd.DataFrame, nodes: pd.DataFrame) -> pd.DataFrame:
    """Three points for each edge."""
    places = nodes.set_index("feature")
    one, other = (
        places.loc[edges[end], ["x", "y", "node"]].to_numpy() for end in ("source", "target")
    )
    middle = (one + other)[:, :2] / 2 * edges["kind"].map(_BEND).to_numpy(float)[:, None]
    shared = edges[["kind", "detail"]].assign(
        edge=range(len(edges)), one=one[:, 2], other=other[:, 2]
    )
    return pd.concat(
        shared.assign(step=step, x=point[:, 0], y=point[:, 1])
        for step, point in enumerate((one, middle, other))
    )


def network(results: RunResults) -> alt.LayerChart:
    nodes = _placed(results.frames.network_nodes)
    picked = alt.selection_point(
        name="picked", fields=["node"], on="pointerover", clear="pointerout"
    )
    shown = alt.selection_point(name="shown", fields=["kind"], bind="legend")

    def position(x: str, y: str) -> dict[str, Any]:
        scale = {"domain": [-_REACH, _REACH], "nice": False}
        return {
            "x": alt.X(f"{x}:Q", axis=None, scale=scale),
            "y": alt.Y(f"{y}:Q", axis=None, scale=scale),
        }

    touches = (
        "!isValid(picked.node) || picked.node[0] == datum.one || picked.node[0] == datum.other"
    )
    lines = (
        alt.Chart(_curves(results.frames.network_edges, nodes).round(4))
        .mark_line(interpolate="basis", size=1.3)
        .encode(
            **position("x", "y"),
            detail="edge:N",
            order="step:Q",
            stroke=alt.Stroke(
                "kind:N",
                title="Joined by",
                scale={"domain": _EDGE_KINDS, "range": [INK, GREY, GREEN]},
            ),
            opacity={
                "condition": {"test": {"and": [{"param": "shown"}, touches]}, "value": 0.6},
                "value": 0.04,
            },
            tooltip=[
                alt.Tooltip("kind:N", title="Joined by"),
                alt.Tooltip("detail:N", title="Detail"),
            ],
        )
        .add_params(shown)
    )
    largest = float(nodes["change"].abs().max()) or 1.0
    title = "log2 fold change" if nodes["fold_change"].notna().all() else words_of(results).effect
    base = alt.Chart(nodes, width=_SIDE, height=_SIDE)
    points = base.mark_point(size=260, opacity=1, stroke=INK, strokeWidth=1).encode(
        **position("x", "y"),
        fill=alt.Fill("change", title=title, scale={"domain": [-largest, 0, largest], **DIVERGING}),
        shape=alt.Shape(
            "status",
            title="Marker",
            scale={"domain": ["stable", "not stable"], "range": ["circle", "diamond"]},
        ),
        tooltip=tooltips(nodes, "feature", "module", "class", change=title),
    )
    labels = [
        base.transform_filter(alt.datum.on_right == on_right)
        .mark_text(color=INK, fontSize=12, align="left" if on_right else "right")
        .encode(
            **position("label_x", "label_y"),
            text="feature:N",
            angle=alt.Angle("turn:Q", scale=None),
        )
        for on_right in (True, False)
    ]
    return lines + points.add_params(picked) + labels[0] + labels[1]


CHARTS = {network: "network_nodes"}
