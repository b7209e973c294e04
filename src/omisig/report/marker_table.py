"""The page's table of markers. Every row travels with its values, so that any can be found and plotted."""

import gzip
import json
from base64 import b64encode

import pandas as pd

from omisig.report.outcome_words import words_of
from omisig.report.terms import as_text
from omisig.results import RunResults

# With these, a page stays under 10 MB.
MOST_SEARCHED = 60_000


def marker_columns(results: RunResults) -> dict[str, str]:
    """Those that hold anything, with their headings."""
    is_number = results.headline.outcome == "continuous"
    headings = {
        "feature": "Feature",
        "gene": "Gene",
        "block": "Block",
        "stable": "Stable",
        "module": "Module",
        "stands_out": "Class that stands out",
        "correlation": "Correlation",
        "hazard_ratio": "Hazard ratio per SD",
        "effect_size": words_of(results).effect,
        "effect_low": "95% interval from",
        "effect_high": "to",
        "fold_change": "Fold change per SD" if is_number else "Fold change",
        "q_value": "q",
    }
    markers = results.frames.markers
    return {
        name: heading
        for name, heading in headings.items()
        if name in markers and (markers[name].notna() & (markers[name] != "")).any()
    }


def in_page_order(results: RunResults) -> pd.DataFrame:
    """The first release stored them in the table's order."""
    return results.frames.markers.sort_values(
        ["stable", "p_value"], ascending=[False, True], kind="stable"
    )


def packed_markers(results: RunResults) -> str:
    """Gzipped JSON, in base 64: the rows as text, and by name each marker's packed values."""
    markers, packed = in_page_order(results).head(MOST_SEARCHED), results.frames.packed_values
    columns = [
        [as_text(one, name) for one in markers[name].tolist()] for name in marker_columns(results)
    ]
    values = []
    if len(packed):
        packed = packed[packed["feature"].isin(markers["feature"])].dropna()
        ends = {
            end: [float(f"{one:.6g}") for one in packed[end].tolist()] for end in ("low", "high")
        }
        values = packed.assign(**ends).to_numpy().tolist()
    content = {
        "rows": list(zip(*columns, strict=True)),
        "sides": list(results.counts.sides),
        "values": values,
    }
    text = json.dumps(content, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=1, mtime=0)).decode()
