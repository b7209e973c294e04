"""Charts of how well the model predicts. Each returns None when the run has no data for it."""

import altair as alt
import pandas as pd

from omisig.report.style import GREY, ORANGE
from omisig.study.results import Results

_UNIT = alt.Scale(domain=[0, 1])


def _diagonal() -> alt.Chart:
    ends = pd.DataFrame({"x": [0, 1], "y": [0, 1]})
    return alt.Chart(ends).mark_line(color=GREY, strokeDash=[4, 4]).encode(x="x", y="y")


def roc(results: Results) -> alt.LayerChart:
    curve = (
        alt.Chart(results.tables["roc"].reset_index())
        .mark_line()
        .encode(
            x=alt.X("false_positive_rate", title="1 − specificity", scale=_UNIT),
            y=alt.Y("sensitivity", title="Sensitivity", scale=_UNIT),
            order="index",
        )
    )
    return curve + _diagonal()


def permutation_null(results: Results) -> alt.LayerChart | None:
    if "permutation_null" not in results.tables:
        return None
    bars = (
        alt.Chart(results.tables["permutation_null"])
        .mark_bar(color=GREY)
        .encode(
            x=alt.X(
                "auc",
                bin=alt.Bin(extent=[0, 1], step=0.025),
                title="AUC",
                axis={"format": ".1f", "values": [0, 0.2, 0.4, 0.6, 0.8, 1]},
            ),
            y=alt.Y("count()", title="Permutations"),
        )
    )
    observed = pd.DataFrame({"auc": [results.summary["permutation_observed_auc"]]})
    return bars + alt.Chart(observed).mark_rule(color=ORANGE, size=2).encode(x="auc")
