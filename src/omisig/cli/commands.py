"""The commands and their exit status."""

import io
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

from cyclopts import App, CycloptsError, Parameter
from cyclopts.validators import Number
from pydantic import ValidationError

from omisig import __version__
from omisig.cli import display
from omisig.cli.options import COMPUTING, EVERYDAY, flattened
from omisig.errors import InputError
from omisig.settings import (
    Comparison,
    Database,
    Inspection,
    Options,
    Reading,
    Scoring,
    Study,
    explain,
)

app = App(
    name="omisig",
    help="From a table of metabolites or genes to a validated biosignature. For research only.",
    version=__version__,
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    suppress_keyboard_interrupt=False,
    group_arguments=EVERYDAY,
    group_parameters=EVERYDAY,
    result_action="return_value",
)
# Types that are made at run time, which mypy cannot follow.
_Study: Any = flattened(Study)
_Comparison: Any = flattened(Comparison)
_Scoring: Any = flattened(Scoring)
_Inspection: Any = flattened(Inspection)
_Events = Annotated[bool, Parameter(negative=(), show_default=False, group=COMPUTING)]


def _given(options: Options | None) -> dict[str, Any]:
    return options.model_dump(exclude_unset=True) if options else {}


@app.command
def run(
    *table: Path,
    out: Path,
    config: Path | None = None,
    events: _Events = False,
    study: _Study = None,
) -> None:
    """Evaluate a model, find the markers, and write the report and the fitted model.

    Parameters
    ----------
    table
        The table of measurements. Several are treated as blocks of the same subjects.
    out
        The folder for the results.
    config
        A study file. Options on the command line override it.
    events
        Print the progress as lines of JSON, for another program to follow.
    """
    from omisig.commands import studies

    with display.progress(events) as progress:
        results = studies.run(*table, out=out, config=config, progress=progress, **_given(study))
    display.show_results(results.results, out)


@app.command
def compare(
    *table: Path,
    out: Path,
    config: Path | None = None,
    events: _Events = False,
    comparison: _Comparison = None,
) -> None:
    """Evaluate a grid of the papers' methods on identical folds.

    Each --grid option may repeat: --grid.imputer knn --grid.imputer em.

    Parameters
    ----------
    table
        The table of measurements. Several are treated as blocks of the same subjects.
    out
        The folder for the results.
    config
        A study file. Options on the command line override it.
    events
        Print the progress as lines of JSON, for another program to follow.
    """
    from omisig.commands import studies

    with display.progress(events) as progress:
        options = _given(comparison)
        results = studies.compare(*table, out=out, config=config, progress=progress, **options)
    display.show_results(results.results, out)


@app.command
def demo(*, out: Path = Path("omisig-demo")) -> None:
    """Run a study on a simulated cohort, and keep its input files as a template.

    Parameters
    ----------
    out
        The folder for the results. The input files go into its subfolder `input`.
    """
    from omisig.commands.demo import write_demo_inputs

    display.say(f"Simulated cohort and its study file: {out / 'input'}")
    run(out=out, config=write_demo_inputs(out / "input"))


@app.command
def predict(model: Path, /, *table: Path, out: Path, scoring: _Scoring = None) -> None:
    """Score new samples with a saved model.

    Parameters
    ----------
    model
        The model.omisig of a run.
    table
        The new samples' measurements.
    out
        The CSV, TSV or xlsx file to write. Validation figures go beside it, in a .summary.json.
    """
    from omisig.cli.compiling import compiling
    from omisig.commands.predict import predict

    with compiling():
        prediction = predict(model, *table, out=out, **_given(scoring))
    display.show_prediction(prediction, out)


@app.command
def inspect(
    *table: Path,
    as_json: Annotated[bool, Parameter(name="--json", negative=())] = False,
    reading: _Inspection = None,
) -> None:
    """Show what omisig understands of a table.

    Parameters
    ----------
    table
        The table of measurements.
    as_json
        Print JSON.
    """
    from omisig.cli.compiling import compiling
    from omisig.commands.inspect import inspect

    with compiling():
        found = inspect(table, Reading.parse(_given(reading)))
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        for name, one in found.get("blocks", {"": found}).items():
            display.show_inspection(one, name)


@app.command
def report(folder: Path, /) -> None:
    """Rebuild the page, the figures and the workbook from saved results.

    Parameters
    ----------
    folder
        The --out folder of a run.
    """
    from omisig.commands.studies import rebuild_report

    rebuild_report(folder)
    display.say(f"Report: {folder / 'report.html'}")


@app.command(name="app")
def browser_app(
    *,
    workspace: Path = Path("~/omisig-studies"),
    port: Annotated[int, Parameter(show_default=False, validator=Number(gte=0, lte=65535))] = 0,
    browser: bool = True,
) -> None:
    """Do the whole study in your browser. Nothing leaves this computer.

    Parameters
    ----------
    workspace
        The folder that holds your studies.
    port
        The port to listen on. Unset: any free one.
    browser
        Open the browser.
    """
    from omisig.app.server import serve

    serve(workspace.expanduser(), port, browser)


pathways = App(name="pathways", help="Manage pathway databases.")
app.command(pathways)


@pathways.command
def download(*databases: Database, address: str | None = None) -> None:
    """Cache the human pathways of Reactome and WikiPathways, for use as --pathways reactome.

    Parameters
    ----------
    databases
        Both, unless named.
    address
        A mirror with the publishers' layout.
    """
    from omisig.pathways import downloads

    failures = []
    for name in databases or get_args(Database):
        try:
            about = downloads.download(name, address or downloads.PUBLISHERS[name])
            display.say(f"{name} release {about['release']}, licence {about['licence']}")
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError(" ".join(failures))
    display.say(f"Cached in {downloads.pathways_folder()}")


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot take β-alanine.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        cause = error.__cause__
        display.fail(explain(cause) if isinstance(cause, ValidationError) else str(error))
        return 2
    except InputError as error:
        display.fail(str(error))
        return 2
    except OSError as error:
        display.fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
        return 2
    return 0
