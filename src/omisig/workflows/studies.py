"""From settings to a finished folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omisig.errors import InputError
from omisig.evaluation import checkpoints
from omisig.evaluation.runner import Progress, Runner, silent
from omisig.files.fingerprints import fingerprinting
from omisig.files.manifest import MANIFEST
from omisig.files.writer import UNFINISHED, Writer, writing
from omisig.model_file import pack_model
from omisig.recipes import resolve
from omisig.report import Report
from omisig.settings import Analysis, Comparison, Study, default_effort
from omisig.study import comparison
from omisig.study.analysis import analyse
from omisig.study.archive import read_results
from omisig.study.contrasts import contrast_folder, contrast_labels, side_by_side, single_studies
from omisig.study.data import select
from omisig.study.folder import result_files
from omisig.study.inputs import Inputs, combine, read_tables
from omisig.study.results import Results
from omisig.study.study_file import as_toml, read_settings

_OF_BOTH = ("report.html", "summary.json", "results.zip", "study.toml", "tables.xlsx")
MAIN_FILES = {
    "run": (*_OF_BOTH, "model.omisig", "panel.omisig", "predictions.csv", "markers.csv"),
    "compare": (*_OF_BOTH, "grid.csv"),
}


def run(
    *tables: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Report:
    """Do what `omisig run` does. `options` are the keys of the study file, and override `config`."""
    study, out = resolve(read_settings(Study, config, _with_tables(options, tables))), Path(out)
    with _session("run", study, config, out, progress) as (writer, runner):
        inputs = _read(study, study.contrast)
        study = study.with_defaults(default_effort(*inputs.cohort.values.shape))
        studies = single_studies(study, inputs.cohort.samples)
        # Every contrast is checked before the first one takes any time.
        selected = [select(inputs, one) for one in studies]
        found = [analyse(data, one, runner) for data, one in zip(selected, studies, strict=True)]
        results = found[0][0]
        if len(studies) > 1:
            results.tables["contrasts"] = side_by_side(studies, [one for one, _ in found])
        parts = {}
        for number, (one, models) in enumerate(found):
            place = contrast_folder(number + 1, studies[number]) + "/" if number else ""
            _add_results(writer, place, one, studies[number] if number else study)
            for name, model in models.items():
                writer.add(place + name, pack_model(model))
            parts[place] = one
        _add_reports(writer, parts, progress)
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
    with _session("compare", settings, config, out, progress) as (writer, runner):
        inputs = _read(settings, ())
        settings = settings.with_defaults(default_effort(*inputs.cohort.values.shape))
        results = comparison.compare(select(inputs, settings), settings, runner)
        _add_results(writer, "", results, settings)
        _add_reports(writer, {"": results}, progress)
    return Report(**vars(results))


def load_results(folder: str | Path) -> Report:
    """The results of an earlier `run` or `compare`."""
    return Report(**vars(read_results(Path(folder))))


def rebuild_report(folder: Path) -> None:
    # A further contrast's files are listed with those of its run.
    run_folder = folder.resolve().parent.parent
    place = "/".join(folder.resolve().parts[-2:]) + "/"
    if not (place.startswith("contrasts/") and (run_folder / MANIFEST).exists()):
        run_folder, place = folder, ""
    with writing(run_folder, "report") as writer:
        for name, content in load_results(folder).files():
            writer.add(place + name, content)


@contextmanager
def _session(
    command: str, settings: Analysis, config: str | Path | None, out: Path, progress: Progress
) -> Iterator[tuple[Writer, Runner]]:
    with writing(out, command, settings.input_files) as writer, fingerprinting():
        if config and Path(config).resolve() == (out / "study.toml").resolve():
            writer.superseded = out / "study.toml"
        writer.check(MAIN_FILES[command])
        with Runner(settings.jobs, progress, settings.scheduler, out / UNFINISHED) as runner:
            yield writer, runner
        writer.publish()
        writer.clear()
        checkpoints.remove_all(out / UNFINISHED)


def _read(settings: Analysis, contrasts: tuple[str, ...]) -> Inputs:
    labels = contrast_labels(contrasts)
    if settings.group:
        labels.setdefault(settings.group, []).extend([*settings.case, *settings.control])
    cohorts = read_tables(settings.tables, settings, [*settings.named_columns, *labels], labels)
    return combine(cohorts, settings, settings.correct_drift)


def _with_tables(options: dict[str, Any], tables: tuple[str | Path, ...]) -> dict[str, Any]:
    return options | {"tables": tables} if tables else options


def _add_results(writer: Writer, place: str, results: Results, settings: Analysis) -> None:
    for name, content in result_files(results):
        writer.add(place + name, content)
    writer.add(place + "study.toml", as_toml(settings, writer.folder / place).encode())


def _add_reports(writer: Writer, parts: dict[str, Results], progress: Progress) -> None:
    """The results are safe before the first chart is drawn."""
    writer.secure()
    advance = progress("Report", len(parts))
    try:
        for place, results in parts.items():
            for name, content in Report(**vars(results)).files():
                writer.add(place + name, content)
            advance(1)
    except (InputError, OSError):  # The disk is to blame, so earlier results had better stay.
        raise
    except Exception as error:
        writer.publish()
        raise InputError(
            f"The results are saved in {writer.folder}, but their report could not be drawn "
            f"({type(error).__name__}: {str(error)[:120]!r}). Try `omisig report` on that folder."
        ) from error
