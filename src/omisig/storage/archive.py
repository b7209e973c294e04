"""results.zip: the summary, the findings and the typed tables, from which the report can be rebuilt."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from omisig import __version__
from omisig.errors import InputError
from omisig.evaluation.verdict import judge
from omisig.findings import Finding, exclusion, note, warning
from omisig.outcomes import TwoGroups
from omisig.results import ComparisonResults, Results, RunResults

NAME = "results.zip"
FORMAT_VERSION = 2
_KINDS: dict[str, type[Results]] = {kind.command: kind for kind in (RunResults, ComparisonResults)}
# The reasons that the first release gave, where the Methods text depends on them.
_CODES_OF_REASONS = {
    "varies too much in the QC injections": "noisy feature",
    "too close to the blanks": "background feature",
}


def pack(results: Results) -> bytes:
    about = {
        "format_version": FORMAT_VERSION,
        "omisig": __version__,
        "command": results.command,
        "findings": list(map(asdict, results.findings)),
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("about.json", json.dumps(about))
        archive.writestr("summary.json", json.dumps(results.summary))
        for name, table in results.own_tables.items():
            archive.writestr(f"{name}.parquet", table.to_parquet(index=False))
    return content.getvalue()


def read_results(folder: Path) -> Results:
    try:
        with zipfile.ZipFile(folder / NAME) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        about = json.loads(members.get("about.json", "{}"))
        if about.get("format_version", 1) <= FORMAT_VERSION:
            return _unpack(members, about)
    except OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile:
        raise InputError(
            f"{folder} holds no readable {NAME}. Name the --out folder of a run."
        ) from None
    raise InputError(
        f"{folder / NAME} was written by omisig {about['omisig']}. Upgrade to open it."
    )


def _unpack(members: dict[str, bytes], about: dict[str, Any]) -> Results:
    summary = json.loads(members["summary.json"])
    tables = {
        name.removesuffix(".parquet"): pd.read_parquet(io.BytesIO(content))
        for name, content in members.items()
        if name.endswith(".parquet")
    }
    if not about:
        return _from_unnumbered(summary, tables)
    findings = tuple(Finding(**one) for one in about["findings"])
    return _KINDS[about["command"]].of_views(summary, tables, findings)


def _from_unnumbered(summary: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Results:
    """The first release balanced for nothing, and stored sentences but no verdict."""
    interval, rivals = summary["auc_interval"], summary.get("inseparable_from", [])
    headline = {
        "outcome": TwoGroups.kind,
        "metric": TwoGroups.metric,
        "estimate": None if rivals else summary["auc"],
        "interval": None if rivals else interval,
        "verdict": "inseparable"
        if rivals
        else judge(TwoGroups, interval, summary.get("permutation_p")),
        "unbalanced_estimate": summary["auc"],
        "balanced_for": [],
        "inseparable_from": rivals,
        "samples": summary["cases"] + summary["controls"],
        "subjects": summary["case_subjects"] + summary["control_subjects"],
        "share_of_cases": summary.get("threshold"),
        "smallest_group": min(summary["case_subjects"], summary["control_subjects"]),
        "sides": {
            " or ".join(summary["settings"][side]): summary[f"{side}s"]
            for side in ("control", "case")
        },
    }
    findings = (
        *(note("as said", text=text) for text in summary["notes"]),
        *(warning("as said", text=text) for text in summary["warnings"]),
        *(
            exclusion(_CODES_OF_REASONS.get(reason, "as said"), kind, [name], text=reason)
            for kind, name, reason in tables["exclusions"].itertuples(index=False)
        ),
    )
    kind = ComparisonResults if "grid" in tables else RunResults
    return kind.of_views(summary | headline, tables, findings)
