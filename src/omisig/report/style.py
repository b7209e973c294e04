"""One look for every chart. The colours are Okabe and Ito's, which colour-blind readers tell apart."""

from typing import Any

import altair as alt

BLUE, ORANGE, GREY, INK = "#0072B2", "#D55E00", "#9AA3AB", "#1F2933"
PALETTE = [BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", INK, "#F0E442"]
WIDTH, HEIGHT = 380, 280


def styled(chart: Any) -> alt.TopLevelMixin:
    text = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
    return chart.configure(
        font="Helvetica, Arial, sans-serif",
        view={"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
        axis={
            **text,
            "gridColor": "#EDF0F2",
            "domainColor": GREY,
            "tickColor": GREY,
            "labelLimit": 280,
        },
        legend={**text, "orient": "top", "labelLimit": 240},
        header=text,
        range={"category": PALETTE},
        mark={"color": BLUE},
    )
