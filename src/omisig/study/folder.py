"""Writing results so that nothing of the user's is lost, and text stays text."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from omisig.errors import InputError, listing
from omisig.study.archive import save_results
from omisig.study.results import Results

# Lists what omisig wrote into a folder, which is all that it may ever replace or remove there.
MANIFEST = ".omisig-files.json"
UNFINISHED = ".unfinished"
_STAGE = ".writing-"
_MAIN_TABLES = ("predictions", "markers", "grid")
MAIN_FILES = (
    "report.html",
    "summary.json",
    "model.omisig",
    "study.toml",
    "predictions.csv",
    "markers.csv",
)
_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]*$)")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defused(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table = table.rename(columns=defused)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(defused)
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(
        path, sep="\t" if path.suffix.lower() == ".tsv" else ",", index=False, lineterminator="\n"
    )


def write_json(content: dict[str, Any], path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def write_results(results: Results, folder: Path) -> None:
    write_json(results.summary, folder / "summary.json")
    save_results(results, folder)
    for name, table in results.tables.items():
        write_csv(table, folder / ("" if name in _MAIN_TABLES else "tables") / f"{name}.csv")


def _owned(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    listed = json.loads(manifest.read_text(encoding="utf-8")) if manifest.is_file() else []
    return {name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve())}


def _refuse_to_replace(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    owned, read = _owned(folder), {path.resolve() for path in inputs}
    foreign = [
        name
        for name in names
        if (folder / name).exists() and (name not in owned or (folder / name).resolve() in read)
    ]
    if foreign:
        raise InputError(
            f"Writing to {folder} would replace your {listing(foreign)}. Choose another --out."
        )


def refuse_to_replace_results(path: Path) -> None:
    """For a single file that is about to be written: it must not be one of a run's."""
    path = path.resolve()
    for folder in path.parents:
        if path.relative_to(folder).as_posix() in _owned(folder) and path.exists():
            raise InputError(
                f"{path.name} is a result of the run in {folder}. Choose another --out."
            )


@contextmanager
def staged(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all of them are written.

    Files of an earlier run that this one does not write are removed, so that none is stale.
    """
    inputs = list(inputs)
    _refuse_to_replace(folder, MAIN_FILES, inputs)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=_STAGE, dir=folder))
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another --out."
        ) from None
    try:
        yield stage
        _publish(stage, folder, inputs)
        for leftover in (folder / UNFINISHED, *folder.glob(f"{_STAGE}*")):
            shutil.rmtree(leftover, ignore_errors=True)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _publish(stage: Path, folder: Path, inputs: list[Path]) -> None:
    names = {path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file()}
    _refuse_to_replace(folder, names, inputs)
    earlier, read = _owned(folder) - names, {path.resolve() for path in inputs}
    stale = {name for name in earlier if (folder / name).resolve() not in read}
    (stage / MANIFEST).write_text(json.dumps(sorted(names | earlier - stale)), encoding="utf-8")
    for name in [MANIFEST, *names]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(folder / name)
    for name in stale:
        (folder / name).unlink(missing_ok=True)
