"""The commands as functions: from settings to a finished folder."""

from pathlib import Path
from typing import Any

from omisig.evaluation.runner import Progress, Runner, silent
from omisig.model_file import save_model
from omisig.recipes import resolve
from omisig.report import write_report
from omisig.settings import Study
from omisig.study.analysis import analyse
from omisig.study.folder import staged, write_results
from omisig.study.results import Results
from omisig.study.study_file import as_toml, read_settings


def run(
    *tables: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Results:
    """Do what `omisig run` does. `options` are the keys of the study file, and override `config`."""
    study = resolve(read_settings(Study, config, options | ({"tables": tables} if tables else {})))
    with staged(Path(out), study.input_files) as stage:
        results, model = analyse(study, Runner(study.jobs, progress))
        write_results(results, stage)
        save_model(model, stage / "model.omisig")
        (stage / "study.toml").write_text(as_toml(study, Path(out)), encoding="utf-8")
        write_report(results, stage)
    return results
