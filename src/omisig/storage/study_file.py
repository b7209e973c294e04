"""The study file: the settings as TOML."""

import os
import tomllib
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote, unquote_to_bytes

import tomli_w

from omisig.errors import InputError
from omisig.settings import Comparison, Composed, Groups, Study
from omisig.settings.options import map_paths
from omisig.spelling import printable

FORMAT_VERSION = 1
# TOML holds only Unicode, so a path that is none is written as in an address.
_ESCAPED = "escaped:"


def read_settings[Settings: Composed](
    kind: type[Settings], path: str | Path | None, given: dict[str, Any]
) -> Settings:
    """The file's settings, if there is one, overridden by those `given`. Paths become absolute."""
    stored = {} if path is None else _read(kind, Path(path))
    if given.get("model", stored.get("model")) != stored.get("model", given.get("model")):
        stored = _without_model(stored)
    overriding = _anchored(kind.parse(given), Path.cwd())
    return kind.parse(_without_other_outcome(stored, overriding) | overriding)


def _without_other_outcome(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Another kind of outcome replaces the file's, and keeps at most its group column."""
    names = Groups.model_fields.keys()
    old, new = (Groups.parse({name: one[name] for name in names & one}) for one in (stored, given))
    if new.kind == old.kind or not new.model_fields_set - {"group"}:
        return stored
    dropped = names - {"group"} if new.case or new.control or new.classes else names
    return {name: value for name, value in stored.items() if name not in dropped}


def _read(kind: type[Composed], path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid UTF-8 TOML: {error}. Put text in quotes, and write paths with /."
        ) from None
    if content.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer omisig. Upgrade to open it.")
    # `compare` can start from the study file of a `run`.
    idle = Study.option_names() - kind.option_names()
    spelled = {key.lower().replace("-", "_"): value for key, value in content.items()}
    options = {key: value for key, value in spelled.items() if key not in idle}
    models = get_args(kind.parts()["recipe"].model_fields["model"].annotation)
    if kind is Comparison and options.get("model") not in (None, *models):
        options = _without_model(options)
    return _anchored(kind.parse(options, f"{path}: "), path.resolve().parent)


def _without_model(options: dict[str, Any]) -> dict[str, Any]:
    """A resolved file spells out its model's own choices, which must not bind another model."""
    chosen = ("model", "imputer", "modules", "keep")
    return {name: value for name, value in options.items() if name not in chosen}


def _anchored(settings: Composed, folder: Path) -> dict[str, Any]:
    given = settings.flat(exclude_unset=True)
    return map_paths(given, lambda path: (folder / _unescaped(path).expanduser()).resolve())


def _unescaped(path: Path) -> Path:
    text = path.as_posix()
    if not text.startswith(_ESCAPED):
        return path
    return Path(os.fsdecode(unquote_to_bytes(text.removeprefix(_ESCAPED))))


def as_toml(settings: Composed, folder: Path) -> str:
    """Paths are written relative to `folder`, so that it can move together with the inputs.

    The scheduler is left out: repeating a colleague's run must not send data to their cluster.
    """
    folder = folder.resolve()

    def spelled(path: Path) -> str:
        # On Windows, no relative path leads to another drive.
        text = Path(
            os.path.relpath(path, folder) if path.drive == folder.drive else path
        ).as_posix()
        return text if printable(text) == text else _ESCAPED + quote(os.fsencode(text))

    content = map_paths(settings.flat(exclude_none=True, exclude={"scheduler"}), spelled)
    return tomli_w.dumps({"format_version": FORMAT_VERSION, **content})
