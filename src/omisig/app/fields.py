"""A form's fields, made from the settings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from omisig.app.words import label
from omisig.report.terms import model_label
from omisig.settings import Study


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    help: str
    widget: str
    """choice, number, lines or text."""
    choices: dict[str, str]
    default: str


def _leaves(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    inner = schema.get("anyOf") or ([schema["items"]] if "items" in schema else [])
    for one in inner:
        yield from _leaves(one)
    if not inner and schema.get("type") != "null":
        yield schema


def _field(name: str, schema: dict[str, Any]) -> Field:
    leaves, default = list(_leaves(schema)), schema.get("default")
    types, choices = {one.get("type") for one in leaves}, {}
    widget = (
        "lines"
        if isinstance(default, list)
        else "number"
        if types <= {"integer", "number"}
        else "text"
    )
    if all("enum" in one for one in leaves):
        words = [word for one in leaves for word in one["enum"]]
        widget, choices = (
            "choice",
            {word: model_label(word) if name == "model" else word for word in words},
        )
    elif types == {"boolean"}:
        widget, choices = "choice", {"True": "yes", "False": "no"}
    shown = (
        ", ".join(default) if isinstance(default, list) else "" if default is None else str(default)
    )
    explained = schema["description"].replace(
        "May repeat.", "One on each line." * (widget == "lines")
    )
    return Field(
        name,
        label(name),
        explained.replace("Unset:", "If empty:"),
        widget,
        choices,
        choices.get(shown, shown),
    )


@cache
def all_fields() -> dict[str, Field]:
    schemas = (part.model_json_schema()["properties"] for part in Study.parts().values())
    return {name: _field(name, schema) for part in schemas for name, schema in part.items()}
