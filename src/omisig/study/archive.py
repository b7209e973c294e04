"""results.zip: the summary and the tables with their types, from which the report can be rebuilt."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd

from omisig.errors import InputError
from omisig.study.results import Results

NAME = "results.zip"


def save_results(results: Results, folder: Path) -> None:
    with zipfile.ZipFile(folder / NAME, "w") as archive:
        archive.writestr("summary.json", json.dumps(results.summary))
        for name, table in results.tables.items():
            archive.writestr(f"{name}.parquet", table.to_parquet(index=False))


def read_results(folder: Path) -> Results:
    try:
        with zipfile.ZipFile(folder / NAME) as archive:
            files = [name for name in archive.namelist() if name.endswith(".parquet")]
            tables = {
                Path(name).stem: pd.read_parquet(io.BytesIO(archive.read(name))) for name in files
            }
            return Results(json.loads(archive.read("summary.json")), tables)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        raise InputError(
            f"{folder} holds no readable {NAME}. Name the --out folder of a run."
        ) from None
