"""The files of a study, and what was understood of each table."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from flask import Blueprint, render_template, request

from omisig.app.entries import PER_TABLE, ROLES, Entries, as_options, files_as, files_of, first
from omisig.app.fields import all_fields
from omisig.app.guessing import guess_roles
from omisig.app.pages import find_open, jobs
from omisig.app.words import placed
from omisig.app.workspace import Draft
from omisig.commands.preview import Preview, preview
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.catalogue import FORMATS
from omisig.report.style import PALETTE
from omisig.settings import Inspection, Scale, checked

pages = Blueprint("data", __name__)
_ROWS, _FIRST_FEATURES, _LAST_FEATURES, _MOST_POINTS = 8, 10, 3, 2000
_CHOICES = {
    "format": {one.name: one.name for one in FORMATS},
    "orientation": {
        "samples-in-rows": "a sample in each row",
        "samples-in-columns": "a sample in each column",
    },
    "scale": {
        "raw": "raw intensities",
        "counts": "counts",
        "signed": "raw, with negative values",
        "none": "logged or scaled already",
    },
}
_FOR_ALL_TABLES = ("id_column", "sample_column", "feature_column")


@pages.get("/studies/<name>/data")
def show(name: str) -> str:
    study = find_open(name)
    guess_roles(study)
    entries = study.entries()
    tables = [_table(study, entries, path) for path in files_as(entries, "tables")]
    if tables:
        jobs().get_ready()
    return render_template(
        "data.html",
        study=study,
        entries=entries,
        files=files_of(entries),
        roles=ROLES,
        tables=tables,
        errors={key: text for one in tables for key, text in one["errors"].items()},
        fields=[all_fields()[one] for one in _FOR_ALL_TABLES],
    )


def _table(study: Draft, entries: Entries, path: str) -> dict[str, Any]:
    """Each is read alone, so that one that fails leaves the others in view."""
    others = {f"file:{one}" for one in files_as(entries, "tables") if one != path}
    own = {key: values for key, values in entries.items() if key not in others}
    choices = {"sheet": {one: one for one in _sheets(study, path)}, **_CHOICES}
    found: dict[str, Any] = {"path": path, "choices": choices, "errors": {}}
    try:
        reading = Inspection.parse(as_options(own, study.folder, Inspection)).reading
        scale = checked(Scale, first(entries, f"scale:{path}") or "auto", "scale")
        seen = preview(study.folder / path, reading, scale)
    except InputError as error:
        shown = [
            *(one for one in PER_TABLE if choices[one]),
            *_FOR_ALL_TABLES,
            *(f"file:{one}" for one in files_of(own)),
        ]
        ((key, message),) = placed(error, own, shown).items()
        return found | {
            "errors": {f"{key}:{path}" if key in PER_TABLE else key or f"file:{path}": message}
        }
    cohort, wanted = seen.cohort, request.args.get("find", "").strip()
    rows, features = (
        _matching(cohort.values.index, wanted),
        _matching(cohort.values.columns, wanted),
    )
    if len(features) > _FIRST_FEATURES + _LAST_FEATURES:
        features = features[:_FIRST_FEATURES].append(features[-_LAST_FEATURES:])
    return found | {
        "seen": seen,
        "understood": {
            "format": cohort.format,
            "orientation": cohort.orientation,
            "scale": seen.scale,
        },
        "evidence": {"orientation": cohort.orientation_evidence, "scale": seen.scale_evidence},
        "values": cohort.values.loc[rows[:_ROWS], features],
        **_scatter(seen),
    }


def _sheets(study: Draft, path: str) -> list[str]:
    with suppress(InputError):
        if not path.lower().endswith(".gz") and (workbook := Source(study.folder / path).workbook):
            return list(workbook.sheets)
    return []


def _matching(names: pd.Index, wanted: str) -> pd.Index:
    """All of them, if none matches: the text may be meant for the other direction."""
    matching = names[names.str.contains(wanted, case=False, regex=False)]
    return matching if len(matching) else names


def _scatter(seen: Preview) -> dict[str, Any]:
    """Places from 0 to 1."""
    lowest, span = seen.components.min(axis=0), np.ptp(seen.components, axis=0)
    places = ((seen.components - lowest) / span.clip(1e-12)).round(3).tolist()
    colours = {
        kind: PALETTE[number % len(PALETTE)] for number, kind in enumerate(seen.kinds.unique())
    }
    points = list(zip(seen.kinds.index, seen.kinds, places, strict=True))
    return {"points": points[:: 1 + len(points) // _MOST_POINTS], "colours": colours}
