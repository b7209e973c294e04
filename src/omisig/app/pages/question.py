"""Stating the question, and starting the run."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, get_args

import pandas as pd
from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omisig.app.entries import NEVER_TYPED, QUESTIONS, Entries, EntryError, as_options, first
from omisig.app.fields import all_fields
from omisig.app.pages import find_open, go_to, jobs
from omisig.app.words import placed
from omisig.app.workspace import Draft
from omisig.commands import preview
from omisig.dataset.columns import categories
from omisig.errors import InputError
from omisig.files.whole import write_whole
from omisig.pathways import downloads
from omisig.readers import as_covariate
from omisig.settings import Columns, Database, Groups, Reading, Study
from omisig.storage.study_file import as_toml

pages = Blueprint("question", __name__, url_prefix="/studies/<name>")
_MOST_LABELS = 40
_OPTIONAL = ("event_label", "horizon")
_USES = ("adjust", "covariate", "subgroup", "describe")
_FOLDED = {
    "selection": "Samples and features to leave out",
    "extras": "Further results",
    "recipe": "The model",
    "validation": "Cross-validation and computing",
}


@lru_cache(maxsize=16)
def _remembered(function: Callable[..., Any], stamps: tuple[int, ...], *arguments: Any) -> Any:
    """`stamps` tell that a file was replaced."""
    return function(*arguments)


def _stamps(study: Study) -> tuple[int, ...]:
    return tuple(path.stat().st_mtime_ns for path in study.input_files if path.exists())


def _only(entries: Entries, *parts: Any) -> Entries:
    """The files, and the options of these parts."""
    names = {"kind", *(name for part in (Reading, *parts) for name in part.model_fields)}
    return {key: values for key, values in entries.items() if ":" in key or key in names}


def _settings(draft: Draft, entries: Entries) -> Study:
    return Study.parse(as_options(entries, draft.folder, Study))


def _require_question(entries: Entries) -> None:
    for name in ("kind", *QUESTIONS.get(first(entries, "kind"), ())):
        if name not in _OPTIONAL and not first(entries, name):
            raise EntryError("This is needed before the study can run.", name)


def _labels(column: pd.Series) -> dict[str, int]:
    """With their counts, each under its first spelling."""
    keys = categories(column)
    return column.groupby(keys).transform("first")[keys != ""].value_counts().sort_index().to_dict()


def _columns(tables: tuple[Any, ...], reading: Reading) -> dict[str, Any]:
    samples, design = preview.sample_sheet(tables, reading)
    labels, numbers = {name: _labels(column) for name, column in samples.items()}, []
    for name, column in samples.items():
        with suppress(InputError):
            numbers += [name] * (as_covariate(column).dtype == float)
    few = {name: one for name, one in labels.items() if 1 < len(one) <= _MOST_LABELS}
    return {"columns": list(samples), "labels": few, "numbers": numbers, "design": vars(design)}


@pages.get("/question")
def show(name: str) -> str | Response:
    draft = find_open(name)
    entries, uneven, error = draft.entries(), None, draft.record().error
    try:
        files = _settings(draft, _only(entries))
        found = _remembered(_columns, _stamps(files), files.selection.tables, files.reading)
    except InputError as problem:
        return go_to("data.show", draft, refused=str(problem))
    jobs().get_ready()
    shown_apart = {*NEVER_TYPED, *_USES}
    folded = {
        title: [
            all_fields()[one] for one in Study.parts()[part].model_fields if one not in shown_apart
        ]
        for part, title in _FOLDED.items()
    }
    shown = ["kind", *QUESTIONS.get(first(entries, "kind"), ()), *Columns.model_fields, *_USES]
    shown += [field.name for fields in folded.values() for field in fields]
    errors: dict[str, str] = {}
    try:
        _require_question(entries)
        asked = _settings(draft, _only(entries, Groups, Columns))
        uneven = _remembered(preview.unevenness, _stamps(asked), asked)
        _settings(draft, entries)
        if error:
            raise InputError(error)
    except InputError as problem:
        # What is merely not filled in yet is no error until Run is pressed.
        if error or not isinstance(problem, EntryError) or first(entries, problem.name):
            errors = placed(problem, entries, shown)
    return render_template(
        "question.html",
        study=draft,
        entries=entries,
        errors=errors,
        fields=all_fields(),
        folded=folded,
        uses=_USES,
        uneven=None if uneven is None else _by_column(uneven),
        databases={
            one: (downloads.pathways_folder() / f"{one}.json").exists()
            for one in get_args(Database)
        },
        **found,
    )


def _by_column(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    sides = table.columns[table.columns.get_loc("role") + 1 : table.columns.get_loc("adjusted")]
    return {
        row["covariate"]: row | {"sides": {side.removeprefix("in "): row[side] for side in sides}}
        for row in table.sort_values("p_value", kind="stable").to_dict("records")
    }


def start(draft: Draft) -> None:
    entries = draft.entries()
    _require_question(entries)
    study = _settings(draft, entries)
    preview.check(study)
    draft.study_file.parent.mkdir(exist_ok=True)
    with draft.editing():  # The entries are saved after the study file, and so stay the newer.
        write_whole(draft.study_file, as_toml(study, draft.study_file.parent).encode())
    jobs().add(draft)


@pages.post("/run")
def run(name: str) -> Response:
    draft = find_open(name)
    try:
        start(draft)
    except InputError as error:
        with draft.editing() as record:
            record.error = str(error)
        return go_to("question.show", draft)
    return go_to("results.show", draft)


@pages.post("/download-pathways")
def download(name: str) -> Response:
    draft, database = find_open(name), request.form["database"]
    downloads.download(database, downloads.PUBLISHERS[database])
    with draft.editing() as record:
        record.entries.setdefault("databases", []).append(database)
    return go_to("question.show", draft)
