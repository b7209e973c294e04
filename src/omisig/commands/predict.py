"""From a saved model and new tables to a file of predictions."""

from pathlib import Path
from typing import Any

from omisig.analysis import prediction
from omisig.errors import InputError
from omisig.files.writer import writing
from omisig.results import Prediction
from omisig.settings import Scoring
from omisig.storage.folder import as_csv, as_json
from omisig.storage.model_file import load_model


def predict(model: str | Path, *tables: str | Path, out: str | Path, **options: Any) -> Prediction:
    """Do what `omisig predict` does."""
    scoring, paths, out = Scoring.parse(options), [Path(table) for table in tables], Path(out)
    inputs = [Path(model), *paths, *scoring.input_files]
    if out.resolve() in {path.resolve() for path in inputs}:
        raise InputError(f"{out} is one of the input files. Choose another --out.")
    result = prediction.predict(load_model(model), paths, scoring)
    if out.suffix.lower() == ".xlsx":
        from omisig.report.exports import as_workbook  # The report's libraries load slowly.

        table = as_workbook({"predictions": result.table})
    else:
        table = as_csv(result.table, "\t" if out.suffix.lower() == ".tsv" else ",")
    with writing(out.parent, "predict", inputs) as writer:
        writer.add(out.name, table)
        writer.add(out.with_suffix(".summary.json").name, as_json(result.summary))
        if result.validation:
            from omisig.report import Report

            writer.add(out.with_suffix(".html").name, Report(result.validation).page())
    return result
