"""results.zip: the summary and the tables with their types, from which the report can be rebuilt."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from omisig.errors import InputError
from omisig.evaluation.verdict import judge
from omisig.study.results import Results

NAME = "results.zip"


def pack(results: Results) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("summary.json", json.dumps(results.summary))
        for name, table in results.tables.items():
            archive.writestr(f"{name}.parquet", table.to_parquet(index=False))
    return content.getvalue()


def _with_headline(summary: dict[str, Any]) -> dict[str, Any]:
    """The first release balanced for nothing, and stored no verdict."""
    interval, rivals = summary["auc_interval"], summary.get("inseparable_from", [])
    return {
        "outcome": "two groups",
        "metric": "auc",
        "estimate": None if rivals else summary["auc"],
        "interval": None if rivals else interval,
        "verdict": "inseparable" if rivals else judge(interval, summary.get("permutation_p")),
        "unbalanced_estimate": summary["auc"],
        "balanced_for": [],
        "inseparable_from": rivals,
        **summary,
    }


def read_results(folder: Path) -> Results:
    try:
        with zipfile.ZipFile(folder / NAME) as archive:
            files = [name for name in archive.namelist() if name.endswith(".parquet")]
            tables = {
                Path(name).stem: pd.read_parquet(io.BytesIO(archive.read(name))) for name in files
            }
            summary = json.loads(archive.read("summary.json"))
            return Results(summary if "verdict" in summary else _with_headline(summary), tables)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        raise InputError(
            f"{folder} holds no readable {NAME}. Name the --out folder of a run."
        ) from None
