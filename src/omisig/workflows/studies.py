"""From settings to a finished folder."""

from pathlib import Path
from typing import Any

from omisig.evaluation.runner import Progress, Runner, silent
from omisig.model_file import save_model
from omisig.recipes import resolve
from omisig.report import Report
from omisig.settings import Analysis, Comparison, Study, default_effort
from omisig.study import comparison
from omisig.study.analysis import analyse
from omisig.study.archive import read_results
from omisig.study.contrasts import contrast_columns, contrast_folder, side_by_side, single_studies
from omisig.study.data import select
from omisig.study.folder import UNFINISHED, staged, write_results
from omisig.study.inputs import Inputs, combine, read_tables
from omisig.study.results import Results
from omisig.study.study_file import as_toml, read_settings


def run(
    *tables: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Report:
    """Do what `omisig run` does. `options` are the keys of the study file, and override `config`."""
    study, out = resolve(read_settings(Study, config, _with_tables(options, tables))), Path(out)
    with staged(out, study.input_files) as stage, _runner(study, progress, out) as runner:
        inputs = _read(study, contrast_columns(study))
        study = study.with_defaults(default_effort(*inputs.cohort.values.shape))
        studies = single_studies(study, inputs.cohort.samples)
        # Every contrast is checked before the first one takes any time.
        selected = [select(inputs, one) for one in studies]
        found = [analyse(data, one, runner) for data, one in zip(selected, studies, strict=True)]
        results = found[0][0]
        if len(studies) > 1:
            results.tables["contrasts"] = side_by_side(studies, [one for one, _ in found])
        advance = progress("Report", len(found))
        for number, (one, models) in enumerate(found):
            folder = contrast_folder(number + 1, studies[number]) if number else "."
            (stage / folder).mkdir(parents=True, exist_ok=True)
            _write(one, studies[number] if number else study, stage / folder, out / folder)
            for name, model in models.items():
                save_model(model, stage / folder / name)
            advance(1)
    return Report(**vars(results))


def compare(
    *tables: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Report:
    """Do what `omisig compare` does. The arguments are as for `run`; `grid` is a dict of lists."""
    settings = read_settings(Comparison, config, _with_tables(options, tables))
    out = Path(out)
    with staged(out, settings.input_files) as stage, _runner(settings, progress, out) as runner:
        inputs = _read(settings, [])
        settings = settings.with_defaults(default_effort(*inputs.cohort.values.shape))
        results = comparison.compare(select(inputs, settings), settings, runner)
        _write(results, settings, stage, out)
    return Report(**vars(results))


def load_results(folder: str | Path) -> Report:
    """The results of an earlier `run` or `compare`."""
    return Report(**vars(read_results(Path(folder))))


def _runner(settings: Analysis, progress: Progress, out: Path) -> Runner:
    return Runner(settings.jobs, progress, settings.scheduler, out / UNFINISHED)


def _read(settings: Analysis, further_columns: list[str]) -> Inputs:
    cohorts = read_tables(settings.tables, settings, settings.named_columns + further_columns)
    return combine(cohorts, settings, settings.correct_drift)


def _with_tables(options: dict[str, Any], tables: tuple[str | Path, ...]) -> dict[str, Any]:
    return options | {"tables": tables} if tables else options


def _write(results: Results, settings: Analysis, stage: Path, destination: Path) -> None:
    write_results(results, stage)
    (stage / "study.toml").write_text(as_toml(settings, destination), encoding="utf-8")
    Report(**vars(results)).write(stage)
