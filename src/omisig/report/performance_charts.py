"""Charts of how well the models predict."""

from collections.abc import Callable
from typing import Any

import altair as alt

from omisig.report.outcome_words import metric_name
from omisig.report.style import (
    GREY,
    ORANGE,
    UNIT,
    by_group,
    diagonal,
    intervals,
    metric_domain,
    rule,
)
from omisig.results import ComparisonResults, RunResults

_TICKS = {"values": [0, 0.2, 0.4, 0.6, 0.8, 1], "format": ".1f"}


def roc(results: RunResults) -> alt.LayerChart:
    curve = alt.Chart(results.frames.roc.reset_index()).mark_line()
    x = alt.X("false_positive_rate", title="1 − specificity", scale=UNIT, axis=_TICKS)
    y = alt.Y("sensitivity", title="Sensitivity", scale=UNIT)
    return curve.encode(x=x, y=y, order="index") + diagonal()


def precision_recall(results: RunResults) -> alt.LayerChart:
    curve = alt.Chart(results.frames.precision_recall).mark_line()
    x = alt.X("recall", title="Recall (sensitivity)", scale=UNIT, axis=_TICKS)
    y = alt.Y("precision", title="Precision", scale=UNIT)
    assert results.usefulness
    return curve.encode(x=x, y=y) + rule("y", results.usefulness.threshold)


def permutation_null(results: RunResults) -> alt.LayerChart:
    bars = alt.Chart(results.frames.permutation_null).mark_bar(color=GREY)
    lowest = min(0, results.frames.permutation_null["figure"].min() // 0.1 / 10)
    bins = {"extent": [lowest, 1], "step": max(0.025, round(-lowest / 40, 2))}
    x = alt.X("figure", bin=bins, title=metric_name(results), axis=_TICKS)
    y = alt.Y("count()", title="Permutations", axis={"tickMinStep": 1})
    return bars.encode(x=x, y=y) + rule("x", results.evidence.permutation_observed_figure, ORANGE)


def calibration(results: RunResults) -> alt.LayerChart:
    x = alt.X("predicted", title="Predicted probability", scale=UNIT, axis=_TICKS)
    base = alt.Chart(results.frames.calibration).encode(x=x)
    if "group" in results.frames.calibration:
        base = base.encode(color=by_group(results))
    bars = base.mark_rule().encode(y=alt.Y("low", title="Observed share", scale=UNIT), y2="high")
    return bars + base.mark_circle(size=70, opacity=1).encode(y="observed") + diagonal()


def net_benefit(results: RunResults) -> alt.LayerChart:
    table = results.frames.net_benefit.rename(
        columns={"model": "this model", "treat_all": "treat everyone"}
    )
    assert results.usefulness
    prevalence = results.usefulness.prevalence
    curves = alt.Chart(table.melt("threshold")).mark_line(clip=True)
    return curves.encode(
        x=alt.X("threshold", title="Risk at which one would act"),
        y=alt.Y(
            "value", title="Net benefit", scale={"domain": [-0.2 * prevalence, 1.05 * prevalence]}
        ),
        color=alt.Color("variable", title=None),
    ) + rule("y", 0)


def models(results: RunResults) -> alt.LayerChart:
    return intervals(results, results.frames.models, "model")


def contrasts(results: RunResults) -> alt.LayerChart:
    return intervals(results, results.frames.contrasts, "contrast")


def sites(results: RunResults) -> alt.LayerChart:
    return intervals(results, results.frames.sites, "site")


def panel_sizes(results: RunResults) -> alt.LayerChart:
    table = results.frames.panel_sizes
    x = alt.X(
        "analytes",
        title="Analytes measured",
        scale={"type": "log", "nice": False},
        axis={"values": table["analytes"].tolist()},
    )
    base, scale = (
        alt.Chart(table).encode(x=x),
        {"domain": metric_domain(results, table["figure_low"]), "clamp": True},
    )
    band = base.mark_area(opacity=0.15).encode(
        y=alt.Y("figure_low", title=metric_name(results), scale=scale), y2="figure_high"
    )
    return (
        band
        + base.mark_line(point=True).encode(y="figure")
        + rule("y", results.headline.estimate, ORANGE)
    )


def best_cells(results: ComparisonResults) -> alt.LayerChart:
    best = results.frames.grid.drop_duplicates("cell").nlargest(12, "figure")
    return intervals(results, best[["cell", "figure", "figure_low", "figure_high"]], "cell")


def module_counts(results: ComparisonResults) -> alt.Chart:
    return (
        alt.Chart(results.frames.layouts["sparse_figure_1"], width=620)
        .mark_line(point=True)
        .encode(
            x=alt.X("n_modules:Q", title="Number of modules"),
            y=alt.Y("balanced_accuracy", title="Balanced accuracy", scale={"zero": False}),
            color=alt.Color("method", title=None),
        )
    )


CHARTS: dict[Callable[..., Any], str] = {
    **{draw: draw.__name__ for draw in (roc, precision_recall, permutation_null, calibration)},
    **{draw: draw.__name__ for draw in (net_benefit, models, contrasts, sites, panel_sizes)},
    best_cells: "grid",
    module_counts: "sparse_figure_1",
}
