"""From a saved model and new tables to a file of predictions."""

from pathlib import Path
from typing import Any

from omisig.errors import InputError
from omisig.settings import Scoring
from omisig.study import prediction
from omisig.study.folder import refuse_to_replace_results, write_csv, write_json
from omisig.study.prediction import Prediction


def predict(model: str | Path, *tables: str | Path, out: str | Path, **options: Any) -> Prediction:
    """Do what `omisig predict` does."""
    scoring, paths, out = Scoring.parse(options), [Path(table) for table in tables], Path(out)
    if out.resolve() in {path.resolve() for path in (Path(model), *paths, *scoring.input_files)}:
        raise InputError(f"{out} is one of the input files. Choose another --out.")
    refuse_to_replace_results(out)
    result = prediction.predict(Path(model), paths, scoring)
    if out.suffix.lower() == ".xlsx":
        from omisig.report.exports import write_workbook  # The report's libraries load slowly.

        write_workbook({"predictions": result.table}, out)
    else:
        write_csv(result.table, out)
    write_json(result.summary, out.with_suffix(".summary.json"))
    return result
