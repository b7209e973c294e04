"""The HTML page. Everything that it needs is inside it."""

from dataclasses import fields
from functools import cache
from importlib.metadata import version
from numbers import Real
from typing import Any

import jinja2
import pandas as pd
import vl_convert

from omisig.analysis.marker_values import TOP_MODULES
from omisig.analysis.panel import NEAR
from omisig.files.cache import cached_text
from omisig.findings import sentences
from omisig.pathways.network import CORRELATED
from omisig.report import marker_table, outcome_words
from omisig.report.checklist import checklist
from omisig.report.marker_charts import VOLCANO_POINTS
from omisig.report.methods import methods
from omisig.report.references import cited_in
from omisig.report.terms import as_text, model_label
from omisig.report.verdict import VERDICTS, first_screen
from omisig.results import Results, RunResults


@cache
def _vega() -> str:
    """Bundling takes longer than the rest of a small report."""
    return cached_text(
        f"vega-embed-{version('vl-convert-python')}.js",
        lambda: vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"),
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not pd.isna(value)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("omisig.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"cell": as_text, "percent": "{:.0%}".format}
_TEMPLATES.globals |= {
    "TOP_MODULES": TOP_MODULES,
    "NEAR": NEAR,
    "model_label": model_label,
    "VERDICTS": VERDICTS,
    "MOST_SEARCHED": marker_table.MOST_SEARCHED,
    "CORRELATED": CORRELATED,
    "VOLCANO_POINTS": VOLCANO_POINTS,
}
_TEMPLATES.tests["numeric"] = _is_number


def _module_members(results: RunResults) -> pd.DataFrame:
    top = results.frames.modules.head(TOP_MODULES)
    members = results.frames.module_members.merge(results.frames.markers[["feature", "p_value"]])
    members = members[members["module"].isin(top["module"])].sort_values("p_value")
    named = members.groupby("module")["feature"].agg(
        lambda names: "; ".join(names[:12]) + "; …" * (len(names) > 12)
    )
    return top.assign(members=top["module"].map(named))


def render_verdict(results: Results) -> str:
    return _TEMPLATES.get_template("verdict.html").render(verdict=first_screen(results))


def render_page(results: Results, charts: dict[str, Any], way_back: str | None = None) -> str:
    context = {
        **{one.name: getattr(results, one.name) for one in fields(results)},
        "exclusions": results.exclusions,
        "notes": sentences(results.findings, "note"),
        "verdict": first_screen(results),
        "title": outcome_words.title(results),
        "words": outcome_words.words_of(results),
        "metric": outcome_words.metric_name(results),
        "chance": outcome_words.chance(results),
        "who": outcome_words.who(results.counts),
        "samples": outcome_words.samples(results.counts),
        "charts": charts,
        "vega": _vega(),
        "way_back": way_back,
    }
    if paragraphs := methods(results):
        context |= {"methods": paragraphs, "references": cited_in(" ".join(paragraphs.values()))}
    if isinstance(results, RunResults):
        context |= {
            "top_modules": _module_members(results),
            "checklist": pd.DataFrame(checklist(results), columns=["Item", "Topic", "Answer"]),
            "marker_rows": marker_table.in_page_order(results),
            "marker_columns": marker_table.marker_columns(results),
            "packed_markers": marker_table.packed_markers(results),
        }
    return _TEMPLATES.get_template(f"{results.command}.html").render(context)
