"""Scoring new samples with a study's models, from files or from typed values."""

import json
import time
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Blueprint, abort, render_template, request
from werkzeug.wrappers import Response

from omisig.app.entries import ROLES, Entries, as_options, files_as, files_of, first
from omisig.app.fields import all_fields
from omisig.app.guessing import guess_roles
from omisig.app.pages import SCORED, find, go_to, scorings
from omisig.app.words import placed
from omisig.app.workspace import INPUT, Draft, new_folder, safe_name
from omisig.commands.predict import predict
from omisig.core.blocks import joint_names
from omisig.errors import InputError
from omisig.files.whole import write_whole
from omisig.operations.covariates import SubtractCovariates
from omisig.recipes import SignatureModel
from omisig.settings import Scoring
from omisig.storage.model_file import load_model

pages = Blueprint("scoring", __name__, url_prefix="/studies/<name>/scored")
_MOST_TYPED, _ROWS_SHOWN = 30, 500
_NAMES = {"model.omisig": "The full model", "panel.omisig": "The small panel"}
_OPTIONS = [
    one
    for one in all_fields()
    if one in Scoring.option_names() - {*ROLES, "format", "sheet", "orientation"}
]


def _models(study: Draft) -> dict[str, str]:
    return {
        path: _NAMES.get(path, path) for path in study.files() if path.lower().endswith(".omisig")
    }


def _chosen(study: Draft, entries: Entries) -> Path:
    models, chosen = list(_models(study)) or abort(404), first(entries, "saved_model")
    return study.folder / (chosen if chosen in models else models[0])


def _to_type(model: SignatureModel) -> dict[str, Any]:
    """Each value that the model needs, with its categories if it has any. Nothing, if they are many."""
    if len(model.feature_names_in_) > _MOST_TYPED:
        return {}
    correction = model.predictor_.find(SubtractCovariates)
    return dict.fromkeys(model.feature_names_in_) | dict(
        correction.terms.levels if correction else {}
    )


@pages.post("/")
def begin(name: str) -> Response:
    study = find(name)
    unfinished = next((one for one in scorings(study).values() if not one.is_finished), None)
    draft = unfinished or new_folder(study.folder / SCORED, time.strftime("%Y-%m-%d"))
    with draft.editing() as record:
        record.entries |= request.form.to_dict(flat=False)
    return go_to("scoring.show", study, batch=draft.name)


@pages.get("/<batch>/")
def show(name: str, batch: str) -> str:
    study, draft = find(name), find(name, batch)
    if draft.is_finished:
        table = pd.read_csv(
            draft.folder / "predictions.csv",
            dtype={"sample_id": str, "prediction": str},
            keep_default_na=False,
            na_values=[""],
        )
        summary = json.loads((draft.folder / "predictions.summary.json").read_bytes())
        model = _NAMES.get(used := first(draft.entries(), "saved_model"), used)
        return render_template(
            "scored.html",
            study=study,
            draft=draft,
            table=table,
            summary=summary,
            model=model,
            most=_ROWS_SHOWN,
        )
    guess_roles(draft)
    entries, error = draft.entries(), draft.record().error
    saved = load_model(_chosen(study, entries))
    to_type = _to_type(saved)
    typed = [f"value:{one}" for one in to_type]
    shown = (
        typed
        if first(entries, "source") == "typed"
        else [*_OPTIONS, *(f"file:{one}" for one in files_of(entries))]
    )
    errors = placed(InputError(error), entries, shown) if error else {}
    # A typed value is named by its analyte, not by what was typed.
    if named := [
        key for key in shown if key in typed and repr(key.removeprefix("value:")) in error
    ]:
        errors = dict.fromkeys(named[:1], *errors.values())
    return render_template(
        "score.html",
        study=study,
        draft=draft,
        entries=entries,
        errors=errors,
        models=_models(study),
        to_type=to_type,
        covariates=saved.covariate_names,
        files=files_of(entries),
        roles={role: ROLES[role] for role in ("tables", "samples", "annotations", "beside")},
        fields=[all_fields()[one] for one in _OPTIONS],
    )


@pages.post("/<batch>/")
def score(name: str, batch: str) -> Response:
    study, draft = find(name), find(name, batch)
    entries, error = draft.entries(), ""
    model = _chosen(study, entries)
    try:
        if not draft.is_finished:
            is_typed = first(entries, "source") == "typed"
            tables, options = (
                _typed(draft, entries, load_model(model)) if is_typed else _dropped(draft, entries)
            )
            predict(model, *tables, out=draft.folder / "predictions.csv", **options)
    except InputError as problem:
        error = str(problem)
    with draft.editing() as record:
        record.error, record.entries["saved_model"] = (
            error,
            [model.relative_to(study.folder).as_posix()],
        )
    return go_to("scoring.show", study, batch=batch)


def _dropped(draft: Draft, entries: Entries) -> tuple[list[Path], dict[str, Any]]:
    tables = [draft.folder / path for path in files_as(entries, "tables")]
    return tables, as_options(entries, draft.folder, Scoring)


def _typed(
    draft: Draft, entries: Entries, model: SignatureModel
) -> tuple[list[Path], dict[str, Any]]:
    """Writes the values as a lab would send them, so that they meet every check of a file."""
    values = pd.Series({name: first(entries, f"value:{name}").strip() for name in _to_type(model)})
    for name in values.index[values == ""]:
        raise InputError(f"The model needs {name!r}.")
    joint = joint_names(model.layout_ or {"": list(values.index.drop(list(model.covariate_names)))})
    ids, tables = pd.Index([first(entries, "patient").strip() or "patient"], name="sample_id"), []
    for block, names in joint[joint.isin(values.index)].groupby(level=0):
        own = names.droplevel(0)
        row = {
            **dict(zip(own.index, values[own], strict=True)),
            **values[list(model.covariate_names)],
        }
        tables.append(draft.folder / INPUT / safe_name(f"typed {block}".strip() + ".csv"))
        write_whole(tables[-1], pd.DataFrame(row, ids).to_csv().encode())
    options = {"format": "table", "orientation": "samples-in-rows", "id_column": "sample_id"}
    return tables, options | {
        "prevalence": as_options(entries, draft.folder, Scoring).get("prevalence")
    }
