"""Results that can show themselves."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import altair as alt
import pandas as pd

from omisig.errors import InputError, listing
from omisig.report import (
    data_charts,
    marker_charts,
    network_chart,
    outcome_charts,
    performance_charts,
)
from omisig.report.exports import as_figures, as_graphml, as_workbook
from omisig.report.page import render_page, render_verdict
from omisig.report.safe_text import for_charts, for_pages
from omisig.report.style import styled
from omisig.results import Results, RunResults
from omisig.storage.folder import File

# Each chart, and the table that it needs. A run that lacks the table has no such chart.
_CHARTS = {
    draw.__name__: (draw, table)
    for module in (performance_charts, outcome_charts, data_charts, marker_charts, network_chart)
    for draw, table in module.CHARTS.items()
}


def _has_something_to_draw(table: pd.DataFrame | None) -> bool:
    """Where the groups cannot be compared, no row has a figure."""
    if table is None or table.empty:
        return False
    return not any(table[name].isna().all() for name in ("figure", "p_value") if name in table)


class Report:
    def __init__(self, results: Results) -> None:
        self.results = results

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return self.results.summary

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.results.tables

    @property
    def chart_names(self) -> list[str]:
        frames = self.results.frames.view()
        tables = {name: frames.get(table) for name, (_, table) in _CHARTS.items()}
        return [name for name, table in tables.items() if _has_something_to_draw(table)]

    def chart(self, name: str) -> alt.TopLevelMixin:
        """One of `chart_names`, as an Altair chart."""
        if name not in self.chart_names:
            raise InputError(
                f"There is no chart {name!r}. These results have {listing(self.chart_names, 30)}."
            )
        return styled(_CHARTS[name][0](self._for_charts))

    @cached_property
    def _for_charts(self) -> Results:
        return for_charts(self.results)

    @cached_property
    def _specs(self) -> dict[str, Any]:
        with alt.data_transformers.disable_max_rows():
            return {name: self.chart(name).to_dict(validate=False) for name in self.chart_names}

    @cached_property
    def _for_pages(self) -> Results:
        return for_pages(self.results)

    def page(self, way_back: str | None = None) -> bytes:
        """`way_back` is the address of the report that links to this one."""
        specs = dict(self._specs)
        if isinstance(self._for_pages, RunResults):
            specs["any_marker"] = styled(marker_charts.any_marker(self._for_pages)).to_dict(
                validate=False
            )
        return render_page(self._for_pages, specs, way_back).encode()

    def files(self, way_back: str | None = None) -> Iterator[File]:
        """The page, each figure as SVG and PDF, the workbook and the network."""
        safe = self._for_pages
        yield "report.html", self.page(way_back)
        for name, spec in self._specs.items():
            for ending, content in as_figures(spec).items():
                yield f"figures/{name}.{ending}", content
        yield "tables.xlsx", as_workbook(safe.tables)
        if isinstance(safe, RunResults):
            network = safe.frames.network_nodes, safe.frames.network_edges
            yield "network.graphml", as_graphml(*network)

    def _repr_html_(self) -> str:
        return render_verdict(self.results)

    def __repr__(self) -> str:
        return f"<Report: {self.results.headline.verdict}; tables {', '.join(self.tables)}>"
