"""Charts of how well the models predict."""

from collections.abc import Callable
from typing import Any

import altair as alt
import pandas as pd

from omisig.report.outcome_words import metric_name
from omisig.report.style import (
    GREY,
    ORANGE,
    UNIT,
    by_group,
    diagonal,
    figure_tooltips,
    intervals,
    metric_domain,
    rule,
)
from omisig.report.terms import model_label, tooltips
from omisig.results import ComparisonResults, ModelResults, RunResults

# A line shows a tooltip only at its points.
_UNSEEN_POINTS = {"opacity": 0, "size": 120}
_OWN = "this model"
_TICKS = {"values": [0, 0.2, 0.4, 0.6, 0.8, 1], "format": ".1f"}


def roc(results: ModelResults) -> alt.LayerChart:
    frames, labels = results.frames, {_OWN: f"{_OWN}: AUC {results.details.text}"}
    for row in frames.models.to_dict("records"):
        labels[row["model"]] = f"{row['model']}: AUC {row['figure']:.2f}"
    own = frames.roc.assign(model=_OWN, specificity=1 - frames.roc["false_positive_rate"])
    curves = pd.concat([own, frames.other_rocs], ignore_index=True).reset_index().round(4)
    curves["label"] = curves["model"].map(labels)
    axes: dict[str, Any] = {
        "x": alt.X("false_positive_rate", title="1 − specificity", scale=UNIT, axis=_TICKS),
        "y": alt.Y("sensitivity", title="Sensitivity", scale=UNIT),
    }
    colour = alt.Color(
        "label", title=None, sort=curves["label"].unique().tolist(), legend={"columns": 1}
    )
    drawn = curves[["index", "label", "false_positive_rate", "sensitivity"]]
    lines = alt.Chart(drawn).mark_line().encode(**axes, order="index", color=colour)
    base = alt.Chart(own.round(4)).encode(**axes)
    targets = base.mark_circle(size=160, opacity=0).encode(
        tooltip=tooltips(own, "sensitivity", "specificity", "cut_off")
    )
    chart = diagonal() + lines + targets
    if "low" not in own:  # The first release stored no band.
        return chart
    return (
        base.mark_area(opacity=0.13).encode(y=alt.Y("low", title="Sensitivity"), y2="high") + chart
    )


def precision_recall(results: RunResults) -> alt.LayerChart:
    curve = alt.Chart(results.frames.precision_recall).mark_line(point=_UNSEEN_POINTS)
    x = alt.X("recall", title="Recall (sensitivity)", scale=UNIT, axis=_TICKS)
    y = alt.Y("precision", title="Precision", scale=UNIT)
    tips = tooltips(
        results.frames.precision_recall,
        recall="Share of cases found",
        precision="Share of positive calls that are right",
    )
    assert results.usefulness
    return curve.encode(x=x, y=y, tooltip=tips) + rule("y", results.usefulness.share_of_cases)


def permutation_null(results: RunResults) -> alt.LayerChart:
    bars = alt.Chart(results.frames.permutation_null).mark_bar(color=GREY, tooltip=True)
    lowest = min(0, results.frames.permutation_null["figure"].min() // 0.1 / 10)
    bins = {"extent": [lowest, 1], "step": max(0.025, round(-lowest / 40, 2))}
    x = alt.X("figure", bin=bins, title=metric_name(results), axis=_TICKS)
    y = alt.Y("count()", title="Shuffles", axis={"tickMinStep": 1})
    return bars.encode(x=x, y=y) + rule("x", results.evidence.permutation_observed_figure, ORANGE)


def calibration(results: ModelResults) -> alt.LayerChart:
    x = alt.X("predicted", title="Predicted probability", scale=UNIT, axis=_TICKS)
    table = results.frames.calibration
    tips = tooltips(table, "group", predicted="Predicted probability", observed="Observed share")
    base = alt.Chart(table).encode(x=x, tooltip=tips + tooltips(table, "low", "high"))
    if "group" in table:
        base = base.encode(color=by_group(results))
    bars = base.mark_rule().encode(y=alt.Y("low", title="Observed share", scale=UNIT), y2="high")
    return bars + base.mark_circle(size=70, opacity=1).encode(y="observed") + diagonal()


def net_benefit(results: RunResults) -> alt.LayerChart:
    table = results.frames.net_benefit.rename(
        columns={"model": "this model", "treat_all": "treat everyone"}
    )
    assert results.usefulness
    prevalence = results.usefulness.prevalence
    table = table.melt("threshold")
    curves = alt.Chart(table).mark_line(clip=True, point=_UNSEEN_POINTS | {"clip": True})
    return curves.encode(
        x=alt.X("threshold", title="Risk at which one would act"),
        y=alt.Y(
            "value", title="Net benefit", scale={"domain": [-0.2 * prevalence, 1.05 * prevalence]}
        ),
        color=alt.Color("variable", title=None, legend={"symbolOpacity": 1}),
        tooltip=tooltips(
            table, variable="Policy", threshold="Risk at which one would act", value="Net benefit"
        ),
    ) + rule("y", 0)


def models(results: RunResults) -> alt.LayerChart:
    table = results.frames.models
    return intervals(results, table.assign(model=table["model"].map(model_label)), "model")


def subgroups(results: RunResults) -> alt.LayerChart:
    table = results.frames.subgroups
    return intervals(
        results, table.assign(subgroup=table["column"] + ": " + table["level"]), "subgroup"
    )


def contrasts(results: RunResults) -> alt.LayerChart:
    return intervals(results, results.frames.contrasts, "contrast")


def sites(results: RunResults) -> alt.LayerChart:
    return intervals(results, results.frames.sites, "site")


def panel_sizes(results: RunResults) -> alt.LayerChart:
    curve = _by_count(results, results.frames.panel_sizes, "analytes", "Analytes measured", "log")
    return curve + rule("y", results.headline.estimate, ORANGE)


def learning_curve(results: RunResults) -> alt.LayerChart:
    return _by_count(
        results, results.frames.learning_curve, "subjects", "Subjects trained on", "linear"
    )


def _by_count(
    results: RunResults, table: pd.DataFrame, count: str, title: str, scale: str
) -> alt.LayerChart:
    across = {
        "type": scale,
        "domain": [int(table[count].min()), int(table[count].max())],
        "nice": False,
    }
    base = alt.Chart(table).encode(
        x=alt.X(count, title=title, scale=across, axis={"values": table[count].tolist()})
    )
    up = {"domain": metric_domain(results, table["figure_low"]), "clamp": True}
    band = base.mark_area(opacity=0.15).encode(
        y=alt.Y("figure_low", title=metric_name(results), scale=up), y2="figure_high"
    )
    return band + base.mark_line(point=True).encode(
        y="figure", tooltip=figure_tooltips(results, table, count)
    )


def best_cells(results: ComparisonResults) -> alt.LayerChart:
    best = results.frames.grid.drop_duplicates("cell").nlargest(12, "figure")
    return intervals(results, best[["cell", "figure", "figure_low", "figure_high"]], "cell")


def module_counts(results: ComparisonResults) -> alt.Chart:
    table = results.frames.layouts["sparse_figure_1"]
    return (
        alt.Chart(table, width=620)
        .mark_line(point=True)
        .encode(
            x=alt.X("n_modules:Q", title="Number of modules"),
            y=alt.Y("balanced_accuracy", title="Balanced accuracy", scale={"zero": False}),
            color=alt.Color("method", title=None),
            tooltip=tooltips(table, "method", "n_modules", "balanced_accuracy"),
        )
    )


CHARTS: dict[Callable[..., Any], str] = {
    **{draw: draw.__name__ for draw in (roc, precision_recall, permutation_null, calibration)},
    **{draw: draw.__name__ for draw in (net_benefit, models, contrasts, sites, panel_sizes)},
    **{draw: draw.__name__ for draw in (subgroups, learning_curve)},
    best_cells: "grid",
    module_counts: "sparse_figure_1",
}
