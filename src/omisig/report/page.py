"""The HTML page."""

from pathlib import Path

import jinja2
import vl_convert

from omisig.report import performance_charts
from omisig.report.style import styled
from omisig.study.results import Results

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("omisig.report"), autoescape=True, undefined=jinja2.StrictUndefined
)


def write_report(results: Results, folder: Path) -> None:
    if "grid" in results.tables:
        page = _TEMPLATES.get_template("comparison.html").render(**vars(results))
        (folder / "report.html").write_text(page, encoding="utf-8")
        return
    draw = (performance_charts.roc, performance_charts.permutation_null)
    charts = {one.__name__: styled(chart).to_dict() for one in draw if (chart := one(results))}
    tables = results.tables
    top = tables["modules"].head(15)
    members = tables["module_members"].groupby("module")["feature"].agg(list)
    page = _TEMPLATES.get_template("report.html").render(
        summary=results.summary,
        contrasts=tables.get("contrasts"),
        models=tables["models"].to_dict("records"),
        modules=top.assign(members=top["module"].map(members)).to_dict("records"),
        charts={name: vl_convert.vegalite_to_svg(spec) for name, spec in charts.items()},
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
