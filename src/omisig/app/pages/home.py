"""The list of studies, and what is done to a study as a whole."""

import time

from flask import Blueprint, redirect, render_template, request
from werkzeug.wrappers import Response

from omisig.app.pages import find, go_to, jobs, workspace
from omisig.app.words import label
from omisig.app.workspace import INPUT, Draft, new_folder
from omisig.commands.demo import write_demo_inputs
from omisig.errors import InputError
from omisig.findings.wording import METRICS
from omisig.report.terms import heading
from omisig.report.verdict import VERDICTS

pages = Blueprint("home", __name__)


def status(study: Draft) -> str:
    state = study.record().state
    if state == "waiting":
        return "running" if jobs().of(study) else "queued"
    return "finished" if study.is_finished else state or "draft"


def _result(study: Draft) -> dict[str, str]:
    if not (summary := study.summary()):
        return {}
    # The first release had only the AUC, and no verdict.
    figure, interval = (
        summary.get("estimate", summary.get("auc")),
        summary.get("interval", summary.get("auc_interval")),
    )
    name = METRICS[summary.get("metric", "auc")][1]
    return {
        "Result": f"{name} {figure:z.2f} ({interval[0]:z.2f} to {interval[1]:z.2f})"
        if interval
        else "",
        "Verdict": VERDICTS.get(summary.get("verdict", ""), "")
        + ", but fails in a subgroup" * bool(summary.get("fails_in")),
    }


@pages.get("/")
def show() -> str:
    rows = [
        {
            "name": name,
            "status": status(study),
            "changed": time.strftime(
                "%Y-%m-%d %H:%M", time.localtime(study.folder.stat().st_mtime)
            ),
            **_result(study),
        }
        for name, study in workspace().studies().items()
    ]
    return render_template("home.html", rows=rows, folder=workspace().folder)


@pages.get("/report.css")
def report_style() -> Response:
    return Response(render_template("style.css"), mimetype="text/css")


@pages.post("/new")
def create() -> Response:
    return go_to(
        "data.show",
        new_folder(workspace().folder, request.form.get("name", "").strip() or "New study"),
    )


@pages.post("/demo")
def demo() -> Response:
    study = new_folder(workspace().folder, "Demo on simulated data")
    write_demo_inputs(study.folder / INPUT)
    return go_to("data.show", study)


@pages.get("/side-by-side")
def side_by_side() -> str:
    studies = [find(name) for name in request.args.getlist("study")]
    if len(studies) < 2:
        raise InputError("Tick at least two finished studies to put them side by side.")
    columns = []
    for study in studies:
        summary = study.summary()
        settings = {label(name): value for name, value in summary.get("settings", {}).items()}
        facts = (
            "permutation_p",
            "samples",
            "features",
            "stable_markers",
            "balanced_for",
            "warnings",
        )
        columns.append(
            (_result(study) | {heading(name): summary.get(name) for name in facts}, settings)
        )
    results, settings = zip(*columns, strict=True)
    names = dict.fromkeys(name for one in settings for name in one)
    differing = [
        name for name in names if any(one.get(name) != settings[0].get(name) for one in settings)
    ]
    return render_template(
        "side_by_side.html",
        studies=studies,
        results=results,
        settings=settings,
        differing=differing,
    )


def _idle(name: str) -> Draft:
    study = find(name)
    if study.record().state == "waiting":
        raise InputError(f"{name!r} is running or queued. Cancel it first.")
    return study


@pages.post("/studies/<name>/rename")
def rename(name: str) -> Response:
    try:
        return go_to("results.show", workspace().rename(_idle(name), request.form["name"]))
    except InputError as error:
        return go_to("results.show", find(name), typed=request.form["name"], refused=str(error))


@pages.post("/studies/<name>/copy")
def copy(name: str) -> Response:
    return go_to("question.show", workspace().copy(find(name), f"{name} copy"))


@pages.get("/studies/<name>/delete")
def confirm(name: str) -> str:
    return render_template("delete.html", study=_idle(name))


@pages.post("/studies/<name>/delete")
def delete(name: str) -> Response:
    workspace().delete(_idle(name))
    return redirect("/", 303)
