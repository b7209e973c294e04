"""Saving what is entered and dropped, the moment that it is."""

import shutil
from uuid import uuid4

from flask import Blueprint, abort, request
from pydantic import TypeAdapter, ValidationError

from omisig.app.entries import Entries
from omisig.app.pages import find
from omisig.app.workspace import INPUT, STUDY_FILE, Draft, safe_name
from omisig.errors import InputError

pages = Blueprint("uploads", __name__, url_prefix="/studies/<name>")
_ENTRIES = TypeAdapter(Entries)
# Labels of one column say nothing about another, so they are never carried over.
_LABELS_OF = {"group": ("case", "control", "classes"), "event": ("event_label",)}


def _open(name: str, batch: str | None) -> Draft:
    draft = find(name, batch)
    if not draft.is_open:
        raise InputError(
            "This has been run since the page was opened, so it was not changed. Reload the page."
        )
    return draft


@pages.post("/entries")
@pages.post("/scored/<batch>/entries")
def enter(name: str, batch: str | None = None) -> tuple[str, int]:
    try:
        changes = _ENTRIES.validate_json(request.data)
    except ValidationError:
        abort(400)
    with _open(name, batch).editing() as record:
        for key, values in changes.items():
            if key.startswith("file:") and key not in record.entries:
                continue
            if values != record.entries.get(key):
                record.entries |= {one: [] for one in _LABELS_OF.get(key, ()) if one not in changes}
                record.error = ""
            record.entries[key] = values
    return "", 204


@pages.put("/upload")
@pages.put("/scored/<batch>/upload")
def upload(name: str, batch: str | None = None) -> tuple[str, int]:
    draft, path = _open(name, batch), f"{INPUT}/{safe_name(request.args['name'])}"
    if path.lower() == f"{INPUT}/{STUDY_FILE}":
        raise InputError(
            f"To use a {STUDY_FILE}, put its folder into the workspace. It then appears among the studies."
        )
    part = draft.folder / INPUT / f".{uuid4().hex}.part"
    part.parent.mkdir(exist_ok=True)
    try:
        with part.open("wb") as file:
            shutil.copyfileobj(request.stream, file, 1 << 20)
        part.replace(draft.folder / path)
    finally:
        part.unlink(missing_ok=True)
    with draft.editing() as record:
        record.entries.setdefault(f"file:{path}", [])
    return "", 204


@pages.delete("/upload")
@pages.delete("/scored/<batch>/upload")
def remove(name: str, batch: str | None = None) -> tuple[str, int]:
    """Only a copy in `input` is deleted. A file elsewhere is just no longer used."""
    draft, path = _open(name, batch), request.args["name"]
    with draft.editing() as record:
        is_listed = record.entries.pop(f"file:{path}", None) is not None
        if is_listed and path == f"{INPUT}/{safe_name(path)}":
            (draft.folder / path).unlink(missing_ok=True)
    return "", 204
