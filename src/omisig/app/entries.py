"""What a person entered, as text, and its translation to and from the settings.

An entry is a list of strings under an option's name. Those about one file are named `option:path`,
and `file:path` holds the option that the file serves.
"""

import os
from pathlib import Path
from typing import Any, get_args

from omisig.errors import InputError
from omisig.recipes import resolve
from omisig.settings import Analysis, Composed, Database, Groups, one_each

Entries = dict[str, list[str]]
ROLES = {
    "tables": "Measurements",
    "samples": "Sample sheet",
    "annotations": "Annotations",
    "pathways": "Pathways",
    "synonyms": "Synonyms and ids",
    "exclude_features": "Features to leave out",
    "model": "A saved model",
    "beside": "Only read if the table needs it",
}
PER_TABLE = ("format", "sheet", "orientation", "scale")
QUESTIONS = {
    "two groups": ("group", "case", "control"),
    "classes": ("group", "classes"),
    "continuous": ("outcome",),
    "survival": ("time", "event", "event_label", "horizon"),
}
# Files come only by upload, and data go to a cluster only from the command line.
NEVER_TYPED = {*ROLES, *PER_TABLE, "scheduler"} - {"model"}


class EntryError(InputError):
    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


def first(entries: Entries, name: str, default: str = "") -> str:
    return next(iter(entries.get(name, [])), default)


def files_of(entries: Entries) -> dict[str, str]:
    """Each file's role, which is "" until it has been guessed."""
    names = [name for name in entries if name.startswith("file:")]
    return {name.removeprefix("file:"): first(entries, name) for name in names}


def files_as(entries: Entries, role: str) -> list[str]:
    return [path for path, own in files_of(entries).items() if own == role]


def as_options(entries: Entries, folder: Path, kind: type[Composed]) -> dict[str, Any]:
    """Those that `kind` has. Each is checked alone, so that an error names its entry."""
    given: dict[str, list[Any]] = {
        name: [one for one in values if one]
        for name, values in entries.items()
        if name not in NEVER_TYPED
    }
    for role in NEVER_TYPED & ROLES.keys():
        given[role] = [(folder / path).resolve() for path in files_as(entries, role)]
    given["pathways"] += [one for one in get_args(Database) if one in entries.get("databases", [])]
    for option in PER_TABLE:
        chosen = [
            first(entries, f"{option}:{path}") or "auto" for path in files_as(entries, "tables")
        ]
        given[option] = chosen if set(chosen) - {"auto"} else []
    if asked := QUESTIONS.get(first(entries, "kind")):
        given |= {name: [] for name in Groups.model_fields if name not in asked}
    options = {}
    for part in kind.parts().values():
        for name, field in part.model_fields.items():
            if not (values := given.get(name)):
                continue
            if len(values) > 1 and name in ROLES and not isinstance(field.default, tuple):
                raise EntryError(
                    f"Only one file can be “{ROLES[name]}”.", f"file:{files_as(entries, name)[-1]}"
                )
            options[name] = values if isinstance(field.default, tuple) else values[0]
            try:
                part.parse({name: options[name]})
            except InputError as error:
                raise EntryError(str(error).replace(name, "This", 1), name) from None
    return options


def of_settings(settings: Analysis, folder: Path) -> Entries:
    """Without what the model would fill in by itself, so that another model can be chosen."""
    recipe, tables = settings.recipe, settings.selection.tables
    if len(set(tables)) < len(tables):
        raise InputError(
            "This study reads several sheets of one workbook. Change it in its study file."
        )
    own = resolve(recipe.for_model(recipe.model))
    filled = {
        name
        for name in ("imputer", "modules", "keep")
        if getattr(own, name) == getattr(recipe, name)
    }
    entries: Entries = {"kind": [settings.groups.kind]}

    def spelled(path: Path) -> str:
        return Path(
            os.path.relpath(path, folder) if path.drive == folder.drive else path
        ).as_posix()

    for name, value in settings.flat(exclude_defaults=True, exclude=filled).items():
        values = list(value) if isinstance(value, tuple) else [value]
        if name in PER_TABLE:
            for table, one in zip(tables, one_each(str, values, len(tables), name), strict=True):
                entries[f"{name}:{spelled(table)}"] = [one]
        elif name in NEVER_TYPED:
            entries |= {f"file:{spelled(one)}": [name] for one in values if isinstance(one, Path)}
            entries.setdefault("databases", []).extend(
                one for one in values if one in get_args(Database)
            )
        else:
            entries[name] = [str(one) for one in values]
    return entries
