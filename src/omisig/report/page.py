"""The HTML page. Everything that it needs is inside it."""

from functools import cache
from importlib.metadata import version
from numbers import Real
from typing import Any

import jinja2
import pandas as pd
import vl_convert

from omisig.files.cache import cached_text
from omisig.report.methods import checklist, methods_paragraph
from omisig.report.style import sides
from omisig.report.verdict import auc_text, verdict
from omisig.study.results import Results


@cache
def _vega() -> str:
    """Bundling takes longer than the rest of a small report."""
    return cached_text(
        f"vega-embed-{version('vl-convert-python')}.js",
        lambda: vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"),
    )


def _cell(value: Any, column: str = "") -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        is_probability = column.endswith(("_p", "_q", "p_value", "q_value"))
        return f"{value:.2g}" if is_probability else f"{value:z.2f}"
    return str(value)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("omisig.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"cell": _cell, "auc": auc_text, "percent": "{:.0%}".format}
_TEMPLATES.tests["numeric"] = lambda value: isinstance(value, Real) and not isinstance(value, bool)


def _module_members(results: Results) -> pd.DataFrame:
    top = results.tables["modules"].head(15)
    members = results.tables["module_members"].merge(
        results.tables["markers"][["feature", "p_value"]]
    )
    members = members[members["module"].isin(top["module"])].sort_values("p_value")
    named = members.groupby("module")["feature"].agg(
        lambda names: "; ".join(names[:12]) + "; …" * (len(names) > 12)
    )
    return top.assign(members=top["module"].map(named))


def render_verdict(results: Results) -> str:
    return _TEMPLATES.get_template("verdict.html").render(verdict=verdict(results))


def render_page(results: Results, charts: dict[str, Any]) -> str:
    context = {
        "summary": results.summary,
        "tables": results.tables,
        "verdict": verdict(results),
        "title": "{1} against {0}".format(*sides(results)),
        "charts": charts,
        "vega": _vega(),
    }
    if "grid" in results.tables:
        return _TEMPLATES.get_template("comparison.html").render(context)
    return _TEMPLATES.get_template("report.html").render(
        context,
        top_modules=_module_members(results),
        methods=methods_paragraph(results),
        checklist=pd.DataFrame(checklist(results), columns=["Item", "Topic", "Answer"]),
    )
