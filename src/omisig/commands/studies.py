"""From settings to a finished folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from omisig.analysis import comparison
from omisig.analysis.contrasts import contrast_folder, side_by_side
from omisig.analysis.run import analyse
from omisig.dataset.contrasts import contrast_labels, single_studies
from omisig.dataset.inputs import Inputs, combine, read_tables
from omisig.dataset.selection import select
from omisig.errors import InputError
from omisig.execution.checkpoints import Checkpoints
from omisig.execution.events import Cancelled, Listener, Watcher
from omisig.execution.runner import Runner
from omisig.files.fingerprints import fingerprinting
from omisig.files.manifest import MANIFEST
from omisig.files.writer import UNFINISHED, Writer, writing
from omisig.outcomes import KINDS
from omisig.recipes import check_serves, resolve
from omisig.report import Report
from omisig.results import Results
from omisig.settings import Analysis, Comparison, Study, default_effort
from omisig.storage.archive import read_results
from omisig.storage.folder import result_files
from omisig.storage.model_file import pack_model
from omisig.storage.study_file import as_toml, read_settings

_OF_BOTH = ("report.html", "summary.json", "results.zip", "study.toml", "tables.xlsx")
MAIN_FILES = {
    "run": (*_OF_BOTH, "model.omisig", "panel.omisig", "predictions.csv", "markers.csv"),
    "compare": (*_OF_BOTH, "grid.csv"),
}


def run(
    *tables: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    progress: Listener | None = None,
    stop: Event | None = None,
    **options: Any,
) -> Report:
    """Do what `omisig run` does. `options` are the keys of the study file, and override `config`.

    `progress` is called with each event. Setting `stop` raises `omisig.Cancelled`.
    """
    study, watcher = (
        read_settings(Study, config, _with_tables(options, tables)),
        Watcher(progress, stop),
    )
    study = study.model_copy(update={"recipe": resolve(study.recipe)})
    with _session("run", study, config, Path(out), watcher) as (writer, runner):
        inputs = read_inputs(study, study.extras.contrast)
        study = study.with_defaults(default_effort(*inputs.cohort.values.shape))
        studies = single_studies(study, inputs.cohort.samples)
        # Every contrast is checked before the first one takes any time.
        selected = [select(inputs, one) for one in studies]
        runs = runner.side_by_side(
            [partial(analyse, *one) for one in zip(selected, studies, strict=True)]
        )
        runner.cores.release()
        found = [one.results for one in runs]
        if len(found) > 1:
            found[0] = replace(
                found[0], frames=replace(found[0].frames, contrasts=side_by_side(found))
            )
        parts: dict[str, Results] = {}
        for number, (results, one) in enumerate(zip(found, runs, strict=True)):
            place = contrast_folder(number + 1, studies[number].groups) + "/" if number else ""
            _add_results(writer, place, results, studies[number] if number else study)
            writer.add(place + "model.omisig", pack_model(one.model))
            writer.add(place + "panel.omisig", pack_model(one.panel))
            parts[place] = results
        _add_reports(writer, parts, watcher)
    return Report(found[0])


def compare(
    *tables: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    progress: Listener | None = None,
    stop: Event | None = None,
    **options: Any,
) -> Report:
    """Do what `omisig compare` does. The arguments are as for `run`; `grid` is a dict of lists."""
    settings = read_settings(Comparison, config, _with_tables(options, tables))
    if not KINDS[settings.groups.kind].has_groups:
        raise InputError(
            "compare evaluates the papers' methods, which need groups. For a number or a time, "
            "omisig run shows the models side by side."
        )
    watcher = Watcher(progress, stop)
    with _session("compare", settings, config, Path(out), watcher) as (writer, runner):
        inputs = read_inputs(settings, ())
        settings = settings.with_defaults(default_effort(*inputs.cohort.values.shape))
        results = comparison.compare(select(inputs, settings), settings, runner)
        _add_results(writer, "", results, settings)
        _add_reports(writer, {"": results}, watcher)
    return Report(results)


def load_results(folder: str | Path) -> Report:
    """The results of an earlier `run` or `compare`."""
    return Report(read_results(Path(folder)))


def rebuild_report(folder: Path) -> None:
    # A further contrast's files are listed with those of its run.
    run_folder = folder.resolve().parent.parent
    place = "/".join(folder.resolve().parts[-2:]) + "/"
    if not (place.startswith("contrasts/") and (run_folder / MANIFEST).exists()):
        run_folder, place = folder, ""
    with writing(run_folder, "report") as writer:
        for name, content in load_results(folder).files(_way_back(place)):
            writer.add(place + name, content)


def _way_back(place: str) -> str | None:
    return "../" * place.count("/") + "report.html" if place else None


@contextmanager
def _session(
    command: str, settings: Analysis, config: str | Path | None, out: Path, watcher: Watcher
) -> Iterator[tuple[Writer, Runner]]:
    with writing(out, command, settings.input_files) as writer, fingerprinting():
        if config and Path(config).resolve() == (out / "study.toml").resolve():
            writer.superseded = out / "study.toml"
        writer.check(MAIN_FILES[command])
        with Runner(
            settings.validation.jobs, watcher, settings.validation.scheduler, out / UNFINISHED
        ) as runner:
            yield writer, runner
        writer.publish()
        writer.clear()
        Checkpoints(out / UNFINISHED).remove_all()


def read_inputs(settings: Analysis, contrasts: tuple[str, ...]) -> Inputs:
    labels, groups, selection = contrast_labels(contrasts), settings.groups, settings.selection
    check_serves(settings.recipe, KINDS[groups.kind])
    for column, own in groups.labels.items():
        labels.setdefault(column, []).extend(own)
    cohorts = read_tables(
        selection.tables, settings.reading, [*settings.named_columns, *labels], labels
    )
    return combine(cohorts, groups.main_column, settings.columns, selection.correct_drift)


def _with_tables(options: dict[str, Any], tables: tuple[str | Path, ...]) -> dict[str, Any]:
    return options | {"tables": tables} if tables else options


def _add_results(writer: Writer, place: str, results: Results, settings: Analysis) -> None:
    for name, content in result_files(results):
        writer.add(place + name, content)
    writer.add(place + "study.toml", as_toml(settings, writer.folder / place).encode())


def _add_reports(writer: Writer, parts: dict[str, Results], watcher: Watcher) -> None:
    """The results are safe before the first chart is drawn."""
    writer.secure()
    advance = watcher.start("Report", len(parts))
    try:
        for place, results in parts.items():
            for name, content in Report(results).files(_way_back(place)):
                writer.add(place + name, content)
            advance(1)
    except InputError, OSError, Cancelled:  # The report is not to blame, so earlier results stay.
        raise
    except Exception as error:
        writer.publish()
        raise InputError(
            f"The results are saved in {writer.folder}, but their report could not be drawn "
            f"({type(error).__name__}: {str(error)[:120]!r}). Try `omisig report` on that folder."
        ) from error
