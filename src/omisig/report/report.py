"""Results that can show themselves."""

from pathlib import Path

import altair as alt

from omisig.errors import InputError, listing
from omisig.report import data_charts, marker_charts, network_chart, performance_charts
from omisig.report.exports import write_figure, write_graphml, write_workbook
from omisig.report.page import render_page, render_verdict
from omisig.report.style import styled
from omisig.study.results import Results

# Each chart, and the table that it needs. A run that lacks the table has no such chart.
_CHARTS = {
    draw.__name__: (draw, table)
    for module in (performance_charts, data_charts, marker_charts, network_chart)
    for draw, table in module.CHARTS.items()
}


class Report(Results):
    @property
    def chart_names(self) -> list[str]:
        return [name for name, (_, table) in _CHARTS.items() if len(self.tables.get(table, ()))]

    def chart(self, name: str) -> alt.TopLevelMixin:
        """One of `chart_names`, as an Altair chart."""
        if name not in self.chart_names:
            raise InputError(
                f"There is no chart {name!r}. These results have {listing(self.chart_names, 30)}."
            )
        return styled(_CHARTS[name][0](self))

    def write(self, folder: Path) -> None:
        """The page, each figure as SVG and PDF, the workbook and the network."""
        with alt.data_transformers.disable_max_rows():
            specs = {name: self.chart(name).to_dict(validate=False) for name in self.chart_names}
        (folder / "report.html").write_text(render_page(self, specs), encoding="utf-8")
        for name, spec in specs.items():
            write_figure(spec, folder / "figures" / name)
        write_workbook(self.tables, folder / "tables.xlsx")
        if "network_nodes" in self.tables:
            write_graphml(
                self.tables["network_nodes"],
                self.tables["network_edges"],
                folder / "network.graphml",
            )

    def _repr_html_(self) -> str:
        return render_verdict(self)

    def __repr__(self) -> str:
        return f"<Report: AUC {self.summary['auc']:.2f}; tables {', '.join(self.tables)}>"
