"""A study while it runs, and its results."""

import re
import tempfile
import zipfile
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from flask import Blueprint, abort, render_template, send_file
from werkzeug.wrappers import Response

from omisig.app.entries import first
from omisig.app.pages import find, go_to, jobs, scorings, workspace
from omisig.app.pages.home import status
from omisig.app.pages.question import start
from omisig.app.words import in_app_words
from omisig.app.workspace import STUDY_FILE
from omisig.commands.inspect import as_command
from omisig.commands.studies import load_results
from omisig.findings.wording import METRICS
from omisig.outcomes import KINDS
from omisig.report.verdict import FirstScreen, first_screen

pages = Blueprint("results", __name__, url_prefix="/studies/<name>")
# Any other file is only ever saved, so that an upload cannot run as a page.
_OUR_PAGES = re.compile(r"(contrasts/[^/]+/)?report\.html|scored/[^/]+/predictions\.html")
_FOR_OUR_PAGES = "connect-src 'none'; form-action 'none'; frame-ancestors 'none'"


@lru_cache(maxsize=32)
def _verdict(folder: Path, stamp: int) -> tuple[FirstScreen, str]:
    """Also the command that made the results."""
    results = load_results(folder).results
    screen = first_screen(results)
    answers = {question: in_app_words(answer) for question, answer in screen.answers.items()}
    return replace(
        screen, answers=answers, worries=list(map(in_app_words, screen.worries))
    ), results.command


@pages.get("/")
def show(name: str) -> str:
    study, verdict = find(name), None
    record, files = study.record(), study.files()
    state, command, config = status(study), str(record.command), study.study_file
    if state == "finished":
        config = study.folder / STUDY_FILE
        verdict, command = _verdict(study.folder, (study.folder / "results.zip").stat().st_mtime_ns)
    kind = KINDS[study.summary().get("outcome") or first(record.entries, "kind") or "two groups"]
    return render_template(
        "results.html",
        study=study,
        status=state,
        error=record.error,
        running=jobs().of(study),
        metric=METRICS[kind.metric][1],
        can_compare=kind.has_groups and command == "run",
        verdict=verdict,
        files=files,
        folders=dict.fromkeys(path.split("/")[0] for path in files if "/" in path),
        scorings=scorings(study),
        study_file=config.read_text(encoding="utf-8-sig") if config.exists() else "",
        command=as_command(
            ["omisig", command, "--config", str(config), "--out", str(study.folder)]
        ),
    )


@pages.post("/cancel")
def cancel(name: str) -> Response:
    jobs().cancel(study := find(name))
    return go_to("results.show", study)


@pages.post("/compare")
def compare(name: str) -> Response:
    study = workspace().copy(find(name), f"{name} methods")
    with study.editing() as record:
        record.command = "compare"
    start(study)
    return go_to("results.show", study)


@pages.get("/files/<path:path>")
def file(name: str, path: str) -> Response:
    study = find(name)
    if path not in study.files():
        abort(404)
    is_page = bool(_OUR_PAGES.fullmatch(path))
    response = send_file(
        study.folder / path, None if is_page else "application/octet-stream", not is_page
    )
    if is_page:
        response.headers["Content-Security-Policy"] = _FOR_OUR_PAGES
    response.headers["Cache-Control"] = "no-store"
    return response


@pages.get("/all.zip")
def everything(name: str) -> Response:
    study, content = find(name), tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(
        content, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for path in study.files():
            archive.write(study.folder / path, f"{study.name}/{path}")
    content.seek(0)
    return send_file(content, as_attachment=True, download_name=f"{study.name}.zip")
